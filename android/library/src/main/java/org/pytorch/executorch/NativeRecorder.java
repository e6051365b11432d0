package org.pytorch.executorch;

import dev.etprof.internal.Capture;
import dev.etprof.internal.Recorder;
import dev.etprof.internal.Settings;
import dev.etprof.internal.Status;
import java.util.Map;

/**
 * <b>Not API.</b> The C++ recorder, as the capture core sees it. Apps use {@link ETDump}. Only
 * {@link #start} loads the native library; before that, the capture is empty.
 *
 * @hidden
 */
public final class NativeRecorder implements Recorder {
  /** The process's capture. */
  public static final Capture CAPTURE =
      new Capture(new NativeRecorder(), "ETDump.disableProfiling() and ETDump.clear()");

  private NativeRecorder() {}

  @Override
  public void start(Settings settings, Map<String, String> labels) {
    NativeLibrary.load();
    NativeBindings.enable(
        settings.operators,
        settings.captureBytes,
        settings.sampleRate,
        settings.maxRuns,
        settings.maxBytes,
        settings.durationNanos,
        settings.slowerThanNanos,
        settings.models.toArray(new String[0]),
        labels.keySet().toArray(new String[0]),
        labels.values().toArray(new String[0]));
  }

  @Override
  public void stop() {
    if (NativeLibrary.isLoaded()) {
      NativeBindings.disable();
    }
  }

  @Override
  public void clear() {
    if (NativeLibrary.isLoaded()) {
      NativeBindings.clear();
    }
  }

  @Override
  public Status status() {
    Status status = new Status();
    if (NativeLibrary.isLoaded()) {
      long[] numbers = new long[NativeBindings.STATUS_SIZE];
      String error = NativeBindings.status(numbers);
      status.lastError = error.isEmpty() ? null : error;
      status.enabled = numbers[NativeBindings.STATUS_ENABLED] != 0;
      status.captureNumber = numbers[NativeBindings.STATUS_CAPTURE_NUMBER];
      status.limitReached = limitName(numbers[NativeBindings.STATUS_LIMIT]);
      status.runsRecorded = numbers[NativeBindings.STATUS_RUNS_RECORDED];
      status.runsKept = numbers[NativeBindings.STATUS_RUNS_KEPT];
      status.runsDropped = numbers[NativeBindings.STATUS_RUNS_DROPPED];
      status.loadsKept = numbers[NativeBindings.STATUS_LOADS_KEPT];
      status.bytes = numbers[NativeBindings.STATUS_BYTES];
    }
    return status;
  }

  @Override
  public byte[] read() {
    return NativeLibrary.isLoaded() ? NativeBindings.serialize() : null;
  }

  @Override
  public void write(String path) {
    if (!NativeLibrary.isLoaded()) {
      throw new IllegalStateException(
          "Cannot write " + path + ": nothing was captured. Call enableProfiling first.");
    }
    NativeBindings.write(path);
  }

  /** The native capture gives its runs once and whole, so this batch cannot be cut. */
  @Override
  public Batch detach() {
    final Status held = status();
    final byte[] trace = held.runsKept == 0 ? null : NativeBindings.take(held.captureNumber);
    if (trace == null) {
      return null;
    }
    return new Batch() {
      @Override
      public long runsKept() {
        return held.runsKept;
      }

      @Override
      public long runsDropped() {
        return held.runsDropped;
      }

      @Override
      public byte[] encode(long maxRuns) {
        return trace;
      }

      @Override
      public void free() {}
    };
  }

  private static String limitName(long limit) {
    switch ((int) limit) {
      case NativeBindings.LIMIT_RUNS:
        return "maxRuns";
      case NativeBindings.LIMIT_DURATION:
        return "duration";
      case NativeBindings.LIMIT_BYTES:
        return "maxBytes";
      default:
        return null;
    }
  }
}
