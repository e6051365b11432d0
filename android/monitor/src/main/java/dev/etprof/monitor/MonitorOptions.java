package dev.etprof.monitor;

import dev.etprof.internal.Settings;
import java.util.concurrent.TimeUnit;

/**
 * What a capture records, and when it ends. Immutable. By default it records every run of every
 * probe, without end, in 4 MiB.
 */
public final class MonitorOptions {
  private static final long DEFAULT_CAPTURE_BYTES = 4 << 20;

  final Settings values;

  MonitorOptions(Settings values) {
    this.values = values;
  }

  /** Starts from the defaults. */
  public static Builder builder() {
    return new Builder().captureBytes(DEFAULT_CAPTURE_BYTES);
  }

  /** Collects options. Not thread-safe. A bad value throws {@link IllegalArgumentException}. */
  public static final class Builder {
    private final Settings values = new Settings();

    Builder() {}

    /**
     * Sets about how large the trace may grow, from 1 to 1 GiB; a MiB holds 4,096 runs. When it is
     * full, it drops the oldest runs of the most common kind, and recording goes on. A dropped
     * run's time is still counted.
     */
    public Builder captureBytes(long bytes) {
      values.setCaptureBytes(bytes);
      return this;
    }

    /** Sets the chance that a run is timed. */
    public Builder sampleRate(double rate) {
      values.setSampleRate(rate);
      return this;
    }

    /** Ends recording once this many runs and generations were recorded; 0 for never. */
    public Builder maxRuns(long runs) {
      values.maxRuns = Settings.atLeast(0, "maxRuns", runs);
      return this;
    }

    /** Ends recording this long after it started, counting time asleep; 0 for never. */
    public Builder duration(long time, TimeUnit unit) {
      values.durationNanos = unit.toNanos(Settings.atLeast(0, "duration", time));
      return this;
    }

    /**
     * Keeps only runs and loads that take longer than this; 0 keeps all. Faster runs are counted,
     * but not towards any limit. Generations are kept whatever they take.
     */
    public Builder slowerThan(long time, TimeUnit unit) {
      values.slowerThanNanos = unit.toNanos(Settings.atLeast(0, "slowerThan", time));
      return this;
    }

    /**
     * Records only these models, each given as its file's name without folders or as the
     * fingerprint that a report shows. With none, every model is recorded.
     */
    public Builder modelFilter(String... namesOrFingerprints) {
      values.setModels(namesOrFingerprints);
      return this;
    }

    /** Returns the options. */
    public MonitorOptions build() {
      return new MonitorOptions(values.copy());
    }
  }
}
