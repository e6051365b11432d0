package dev.etprof.monitor;

import dev.etprof.internal.Capture;
import java.util.Objects;

/**
 * Switches all probes while the app runs, and hands out what they recorded as a trace.
 *
 * <p>The process has one switch and one capture. The capture is bounded, so leaving it on is safe.
 * Any thread may call any method at any time. Writing takes time in proportion to the capture, so
 * keep it off the main thread.
 *
 * <p>No failure here throws. The method returns false or null, logs why, and leaves the reason in
 * {@link #status}.
 */
public final class Monitor {
  static final JavaRecorder RECORDER = new JavaRecorder();
  static final Capture CAPTURE = new Capture(RECORDER, "Monitor.disable() and Monitor.clear()");

  private Monitor() {}

  /** Starts a capture with the default options. */
  public static boolean enable() {
    return enable(MonitorOptions.builder().build());
  }

  /**
   * Starts a new, empty capture, also when one is running, whoever started it. Touches no file.
   * Control over adb and from a server stands back until this capture is both off and empty.
   *
   * @return false if there is no memory for it
   */
  public static boolean enable(MonitorOptions options) {
    return CAPTURE.enable(options == null ? null : options.values);
  }

  /** Stops recording. The capture stays readable until the next enable or {@link #clear}. */
  public static void disable() {
    CAPTURE.disable();
  }

  /** Returns whether runs are being recorded: false at first, and once a limit is reached. */
  public static boolean isEnabled() {
    return RECORDER.status().enabled;
  }

  /**
   * Writes the capture so far, creating folders. The path then holds the old file or the whole new
   * one, never a part. The capture is kept, and recording goes on.
   *
   * @return false if the path is null or cannot be written, or if nothing was captured
   */
  public static boolean write(String path) {
    return CAPTURE.write(path);
  }

  /** Returns the bytes that {@link #write} would write, or null if nothing was captured. */
  public static byte[] getData() {
    return CAPTURE.read();
  }

  /** Empties the capture. Leaves the switch as it is; if that is off, frees the memory too. */
  public static void clear() {
    CAPTURE.clear();
  }

  /** Returns the runs kept and dropped, and the last error. */
  public static MonitorStatus status() {
    return new MonitorStatus(CAPTURE.status());
  }

  /**
   * Marks this thread's later runs and generations, so that reports can group by it. Tags leave the
   * device with the trace, so put nothing personal in them. One is cut at 128 bytes of UTF-8.
   *
   * <p>Coroutines share threads, so in suspending code use {@link Probe#tagged} instead.
   *
   * @param tag null or empty for none
   */
  public static void setTag(String tag) {
    Caller.current().tag = Caller.asTag(tag);
  }

  /**
   * Sets a label that captures started from now on carry in their traces. Those of the device and
   * the app's package are set already. Set "app_version" to compare releases. Labels leave the
   * device with the trace, so put nothing personal in them.
   *
   * @param value null removes the label
   */
  public static void setLabel(String key, String value) {
    CAPTURE.setLabel(Objects.requireNonNull(key, "key"), value);
  }
}
