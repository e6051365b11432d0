package org.pytorch.executorch;

import static org.pytorch.executorch.NativeRecorder.CAPTURE;

import java.util.Objects;

/**
 * Switches profiling while the app runs, and hands out what was recorded as an ETDump trace.
 *
 * <p>The process has one switch and one capture, for all modules, loaded before or after. A run is
 * recorded whole or not at all, and belongs to the capture that was current when it started. Loads
 * and failed runs are recorded too. The capture is bounded, so leaving profiling on is safe.
 * Profiling never changes a model's outputs or state.
 *
 * <p><b>Threads.</b> Any thread may call any method at any time. Writing takes time in proportion
 * to the capture, so keep it off the main thread; runs do not wait for it.
 *
 * <p><b>Errors.</b> No failure here throws, not even a missing native library. The method returns
 * false or null, logs why, and leaves the reason in {@link #status}.
 */
public final class ETDump {
  private ETDump() {}

  /** Starts a capture with the default options and no path. */
  public static boolean enableProfiling() {
    return enableProfiling(ProfilingOptions.builder().build());
  }

  /** Starts a capture with the default options, for {@link #writeETDump()} to write to a path. */
  public static boolean enableProfiling(String path) {
    return enableProfiling(ProfilingOptions.builder().path(path).build());
  }

  /**
   * Starts a new, empty capture, also when one is running, whoever started it. Touches no file.
   * Control over adb and from a server stands back until this capture is both off and empty.
   *
   * @return false if this build cannot profile
   */
  public static boolean enableProfiling(ProfilingOptions options) {
    return CAPTURE.enable(options == null ? null : options.settings());
  }

  /** Stops recording. The capture stays readable until the next enable or {@link #clear}. */
  public static void disableProfiling() {
    CAPTURE.disable();
  }

  /**
   * Returns whether runs are being recorded: false at first, and once a limit in the options is
   * reached. Does not load the native library.
   */
  public static boolean isProfilingEnabled() {
    return NativeLibrary.isLoaded() && NativeBindings.isEnabled();
  }

  /** Calls {@link #writeETDump(String)} with the path that the capture was started with. */
  public static boolean writeETDump() {
    return CAPTURE.write(CAPTURE.path());
  }

  /**
   * Writes the capture so far, creating folders. The path then holds the old file or the whole new
   * one, never a part. The capture is kept, and recording goes on.
   *
   * @return false if the path is null or cannot be written, or if nothing was captured
   */
  public static boolean writeETDump(String path) {
    return CAPTURE.write(path);
  }

  /**
   * Returns the bytes that {@link #writeETDump()} would write, in a new array. The capture is kept.
   *
   * @return null if nothing was captured
   */
  public static byte[] getETDumpData() {
    return CAPTURE.read();
  }

  /** Empties the capture and frees its memory. Leaves the switch as it is. */
  public static void clear() {
    CAPTURE.clear();
  }

  /** Returns the runs kept and dropped, the bytes held and the last error. */
  public static ProfilingStatus status() {
    return new ProfilingStatus(CAPTURE.status());
  }

  /**
   * Sets a label that captures started from now on carry in their traces. Those of the device, the
   * app's package and the libraries' versions are set already. Set "app_version" to compare
   * releases. Labels leave the device with the trace, so put nothing personal in them.
   *
   * @param value null removes the label
   */
  public static void setLabel(String key, String value) {
    CAPTURE.setLabel(Objects.requireNonNull(key, "key"), value);
  }

  /**
   * Marks the calling thread's later runs, such as "prompt" or "front camera", whether or not a
   * capture is running. Reports group runs by their tag. Tags leave the device with the trace, so
   * use a few fixed words and nothing personal.
   *
   * <p>Coroutines share threads, so in suspending code use {@link Module#tagged} instead.
   *
   * @param tag null or empty removes the tag; one of over 128 bytes in UTF-8 is cut
   */
  public static void setTag(String tag) {
    if (NativeRecorder.canMarkRuns()) {
      NativeBindings.setTag(tag == null ? "" : tag);
    }
  }

  /**
   * Says how many tokens a language model has been given before the calling thread's later runs,
   * so that reports can show how a step's cost grows. Call it before each step. A capture that
   * records no shapes records no positions either.
   *
   * @param position a negative number is unknown
   */
  public static void setPosition(long position) {
    if (NativeRecorder.canMarkRuns()) {
      NativeBindings.setPosition(position);
    }
  }
}
