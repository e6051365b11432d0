package dev.etprof.remote;

import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.pytorch.executorch.ProfilingOptions.Level;

/**
 * The most that the app allows, whatever the server says. Immutable: each method returns a changed
 * copy, and throws IllegalArgumentException for a value out of range. A limit of 0 allows nothing.
 */
public final class Limits {
  Level level = Level.OPERATORS;
  double sampleRate = 1;
  long runsPerDay = 1000;
  long bytesPerDay = 8 << 20;
  long durationMillis = TimeUnit.DAYS.toMillis(7);
  long spoolBytes = 16 << 20;

  /** Creates the default limits. */
  public Limits() {}

  /** {@code RUNS} forbids recording operators, which the default allows. */
  public Limits withMaxLevel(Level level) {
    Limits copy = copy();
    copy.level = Objects.requireNonNull(level, "level");
    return copy;
  }

  /** The largest share of inferences to record, from 0 to 1. The default is 1. */
  public Limits withMaxSampleRate(double rate) {
    if (!(rate >= 0 && rate <= 1)) {
      throw new IllegalArgumentException("rate must be from 0 to 1, not " + rate);
    }
    Limits copy = copy();
    copy.sampleRate = rate;
    return copy;
  }

  /** Inferences to keep in a day, over all requests. The default is 1,000. */
  public Limits withMaxRunsPerDay(long runs) {
    Limits copy = copy();
    copy.runsPerDay = atLeast(0, runs, "runs");
    return copy;
  }

  /** Gzipped bytes to spool in a day, over all requests. The default is 8 MiB. */
  public Limits withMaxBytesPerDay(long bytes) {
    Limits copy = copy();
    copy.bytesPerDay = atLeast(0, bytes, "bytes");
    return copy;
  }

  /** How long one request may last on this device. The default is 7 days. */
  public Limits withMaxDuration(long duration, TimeUnit unit) {
    Limits copy = copy();
    copy.durationMillis = unit.toMillis(atLeast(0, duration, "duration"));
    return copy;
  }

  /** Disk space for traces that wait for upload, at least 4 KiB. The default is 16 MiB. */
  public Limits withMaxSpoolBytes(long bytes) {
    Limits copy = copy();
    copy.spoolBytes = atLeast(4096, bytes, "bytes");
    return copy;
  }

  private Limits copy() {
    Limits copy = new Limits();
    copy.level = level;
    copy.sampleRate = sampleRate;
    copy.runsPerDay = runsPerDay;
    copy.bytesPerDay = bytesPerDay;
    copy.durationMillis = durationMillis;
    copy.spoolBytes = spoolBytes;
    return copy;
  }

  private static long atLeast(long least, long value, String name) {
    if (value < least) {
      throw new IllegalArgumentException(name + " must be " + least + " or more, not " + value);
    }
    return value;
  }
}
