package dev.etprof.remote;

import dev.etprof.internal.remote.Caps;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.pytorch.executorch.ProfilingOptions.Level;

/**
 * The most that the app allows, whatever the server says. Immutable: each method returns a changed
 * copy, and throws IllegalArgumentException for a value out of range. A limit of 0 allows nothing.
 *
 * <p>Of a daily limit, one model may use half of what the other models leave, unless the request
 * names that model alone.
 */
public final class Limits {
  final Caps caps;

  /** Creates the default limits. */
  public Limits() {
    this(new Caps());
  }

  private Limits(Caps caps) {
    this.caps = caps;
  }

  /** {@code RUNS} forbids recording operators, which the default allows. */
  public Limits withMaxLevel(Level level) {
    return new Limits(caps.withOperators(Objects.requireNonNull(level, "level") != Level.RUNS));
  }

  /** Whether traces may hold the shapes of inputs. By default they may not. */
  public Limits withShapes(boolean allowed) {
    return new Limits(caps.withShapes(allowed));
  }

  /** The largest share of inferences to record, from 0 to 1. The default is 1. */
  public Limits withMaxSampleRate(double rate) {
    return new Limits(caps.withSampleRate(rate));
  }

  /** Inferences to keep in a day, over all requests. The default is 1,000. */
  public Limits withMaxRunsPerDay(long runs) {
    return new Limits(caps.withRunsPerDay(runs));
  }

  /** Gzipped bytes to spool in a day, over all requests. The default is 8 MiB. */
  public Limits withMaxBytesPerDay(long bytes) {
    return new Limits(caps.withBytesPerDay(bytes));
  }

  /** How long one request may last on this device. The default is 7 days. */
  public Limits withMaxDuration(long duration, TimeUnit unit) {
    return new Limits(caps.withDuration(duration, unit));
  }

  /** Disk space for traces that wait for upload, at least 4 KiB. The default is 16 MiB. */
  public Limits withMaxSpoolBytes(long bytes) {
    return new Limits(caps.withSpoolBytes(bytes));
  }
}
