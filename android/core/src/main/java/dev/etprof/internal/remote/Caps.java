package dev.etprof.internal.remote;

import dev.etprof.internal.Settings;
import dev.etprof.internal.spool.TraceFolder;
import java.util.concurrent.TimeUnit;

/** The most that the app allows: the values of each library's {@code Limits}. Immutable. */
public final class Caps implements Cloneable {
  boolean operators = true;
  boolean shapes;
  double sampleRate = 1;
  long runsPerDay = 1000;
  long bytesPerDay = 8 << 20;
  long durationMillis = TimeUnit.DAYS.toMillis(7);
  long spoolBytes = 16 << 20;

  public Caps withOperators(boolean allowed) {
    Caps copy = copy();
    copy.operators = allowed;
    return copy;
  }

  public Caps withShapes(boolean allowed) {
    Caps copy = copy();
    copy.shapes = allowed;
    return copy;
  }

  public Caps withSampleRate(double rate) {
    if (!(rate >= 0 && rate <= 1)) {
      throw new IllegalArgumentException("rate must be from 0 to 1, not " + rate);
    }
    Caps copy = copy();
    copy.sampleRate = rate;
    return copy;
  }

  public Caps withRunsPerDay(long runs) {
    Caps copy = copy();
    copy.runsPerDay = Settings.atLeast(0, "runs", runs);
    return copy;
  }

  public Caps withBytesPerDay(long bytes) {
    Caps copy = copy();
    copy.bytesPerDay = Settings.atLeast(0, "bytes", bytes);
    return copy;
  }

  public Caps withDuration(long duration, TimeUnit unit) {
    Caps copy = copy();
    copy.durationMillis = unit.toMillis(Settings.atLeast(0, "duration", duration));
    return copy;
  }

  public Caps withSpoolBytes(long bytes) {
    Caps copy = copy();
    copy.spoolBytes = Settings.atLeast(TraceFolder.BLOCK_BYTES, "bytes", bytes);
    return copy;
  }

  private Caps copy() {
    try {
      return (Caps) clone();
    } catch (CloneNotSupportedException e) {
      throw new AssertionError(e);
    }
  }
}
