package org.pytorch.executorch;

import java.util.Map;

/**
 * The process's capture: what Java adds to the native one, and the place where its failures become
 * reasons. Only {@link #enable} loads the native library; before that, the capture is empty.
 */
final class Capture {
  /** Guards the fields and each change of the switch. Never held while a trace is built. */
  static final Object LOCK = new Object();

  private static Map<String, String> labels;
  private static CaptureOwner owner;
  private static String path;
  private static String lastError;

  private Capture() {}

  /** Returns null, or why it failed. */
  static String enable(CaptureOwner newOwner, ProfilingOptions options) {
    if (options == null) {
      return fail("Cannot start profiling: the options are null.");
    }
    synchronized (LOCK) {
      try {
        NativeLibrary.load();
        NativeBindings.enable(
            options.getLevel() == ProfilingOptions.Level.OPERATORS,
            options.getCaptureBytes(),
            options.getSampleRate(),
            options.getMaxRuns(),
            options.getMaxBytes(),
            options.getDurationNanos(),
            options.getSlowerThanNanos(),
            options.getModelFilter().toArray(new String[0]),
            labels().keySet().toArray(new String[0]),
            labels().values().toArray(new String[0]));
      } catch (RuntimeException | LinkageError | OutOfMemoryError e) {
        return fail("Cannot start profiling: " + e.getMessage());
      }
      owner = newOwner;
      path = options.getPath();
      lastError = null;
      return null;
    }
  }

  static void disable() {
    synchronized (LOCK) {
      if (NativeLibrary.isLoaded()) {
        NativeBindings.disable();
      }
    }
  }

  static void clear() {
    try {
      if (NativeLibrary.isLoaded()) {
        NativeBindings.clear();
      }
    } catch (RuntimeException | OutOfMemoryError e) {
      fail("Cannot clear the capture: " + e.getMessage());
    }
  }

  static boolean write(String target) {
    if (target == null) {
      fail("Cannot write the trace: no path. Give one to enableProfiling or writeETDump.");
    } else if (!NativeLibrary.isLoaded()) {
      fail("Cannot write " + target + ": nothing was captured. Call enableProfiling first.");
    } else {
      try {
        NativeBindings.write(target);
        return true;
      } catch (RuntimeException | OutOfMemoryError e) {
        fail(e.getMessage());
      }
    }
    return false;
  }

  static byte[] read() {
    try {
      return NativeLibrary.isLoaded() ? NativeBindings.serialize() : null;
    } catch (RuntimeException | OutOfMemoryError e) {
      fail("Cannot build the trace: " + e + ". Write it to a file, or lower captureBytes.");
      return null;
    }
  }

  static byte[] take(long captureNumber) {
    try {
      return NativeBindings.take(captureNumber);
    } catch (RuntimeException | OutOfMemoryError e) {
      fail("Cannot build the trace: " + e + ". Lower captureBytes.");
      return null;
    }
  }

  static ProfilingStatus status() {
    synchronized (LOCK) {
      long[] numbers = new long[NativeBindings.STATUS_SIZE];
      String error = lastError;
      try {
        String nativeError = NativeLibrary.isLoaded() ? NativeBindings.status(numbers) : "";
        error = error != null || nativeError.isEmpty() ? error : nativeError;
      } catch (RuntimeException | OutOfMemoryError e) {
        error = "Cannot read the status: " + e.getMessage();
      }
      return new ProfilingStatus(numbers, owner == null ? null : owner.label(), error);
    }
  }

  static String path() {
    synchronized (LOCK) {
      return path;
    }
  }

  static CaptureOwner owner() {
    synchronized (LOCK) {
      return owner;
    }
  }

  static void disown() {
    synchronized (LOCK) {
      owner = null;
      path = null;
    }
  }

  static void setLabel(String key, String value) {
    synchronized (LOCK) {
      if (value == null) {
        labels().remove(key);
      } else {
        labels().put(key, value);
      }
    }
  }

  private static Map<String, String> labels() {
    if (labels == null) {
      labels = Platform.labels();
    }
    return labels;
  }

  private static String fail(String reason) {
    synchronized (LOCK) {
      lastError = reason;
    }
    Platform.warn(reason);
    return reason;
  }
}
