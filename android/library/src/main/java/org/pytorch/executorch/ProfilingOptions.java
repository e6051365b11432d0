package org.pytorch.executorch;

import dev.etprof.internal.Settings;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/**
 * What a capture records, and when it ends. Immutable.
 *
 * <p>By default it records every operator of every run of every model, without end, in a capture of
 * 16 MiB.
 */
public final class ProfilingOptions {
  /** How much of a run is recorded. */
  public enum Level {
    /** Only the time of each whole run, which costs much less. */
    RUNS,
    /** Also each operator and each delegate's events. */
    OPERATORS
  }

  private final Settings values;

  private ProfilingOptions(Settings values) {
    this.values = values;
  }

  /** Starts from the defaults. */
  public static Builder builder() {
    return new Builder(new Settings());
  }

  /** Starts from these options. */
  public Builder toBuilder() {
    return new Builder(values.copy());
  }

  /** Returns where {@link ETDump#writeETDump()} writes, or null. */
  public String getPath() {
    return values.path;
  }

  /** Returns how much of a run is recorded. */
  public Level getLevel() {
    return values.operators ? Level.OPERATORS : Level.RUNS;
  }

  /** Returns the most bytes that the capture holds at a time. */
  public long getCaptureBytes() {
    return values.captureBytes;
  }

  /** Returns the chance that a run is recorded, from 0 to 1. */
  public double getSampleRate() {
    return values.sampleRate;
  }

  /** Returns after how many recorded runs recording ends, or 0 for never. */
  public long getMaxRuns() {
    return values.maxRuns;
  }

  /** Returns after how many recorded bytes recording ends, or 0 for never. */
  public long getMaxBytes() {
    return values.maxBytes;
  }

  /** Returns after how many nanoseconds recording ends, or 0 for never. */
  public long getDurationNanos() {
    return values.durationNanos;
  }

  /** Returns how many nanoseconds a run must exceed to be kept; 0 keeps all. */
  public long getSlowerThanNanos() {
    return values.slowerThanNanos;
  }

  /** Returns the names or fingerprints of the models that are recorded; empty for all. */
  public List<String> getModelFilter() {
    return values.models;
  }

  /** Returns whether the shapes of each run's inputs are recorded. */
  public boolean getShapes() {
    return values.shapes;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof ProfilingOptions
        && fields().equals(((ProfilingOptions) other).fields());
  }

  @Override
  public int hashCode() {
    return fields().hashCode();
  }

  @Override
  public String toString() {
    return String.format(
        "ProfilingOptions(path=%s, level=%s, captureBytes=%s, sampleRate=%s, maxRuns=%s,"
            + " maxBytes=%s, durationNanos=%s, slowerThanNanos=%s, modelFilter=%s, shapes=%s)",
        fields().toArray());
  }

  Settings settings() {
    return values;
  }

  private List<Object> fields() {
    return Arrays.<Object>asList(
        values.path,
        getLevel(),
        values.captureBytes,
        values.sampleRate,
        values.maxRuns,
        values.maxBytes,
        values.durationNanos,
        values.slowerThanNanos,
        values.models,
        values.shapes);
  }

  /** Collects options. Not thread-safe. A bad value throws {@link IllegalArgumentException}. */
  public static final class Builder {
    private final Settings values;

    private Builder(Settings values) {
      this.values = values;
    }

    /** Sets where {@link ETDump#writeETDump()} writes; null for nowhere. Touches no file. */
    public Builder path(String value) {
      values.path = value;
      return this;
    }

    /** Sets how much of a run is recorded. */
    public Builder level(Level value) {
      values.operators = Objects.requireNonNull(value, "level") == Level.OPERATORS;
      return this;
    }

    /**
     * Sets the most bytes that the capture holds, from 1 to 1 GiB. When it is full, it drops the
     * oldest runs of the most common kind and counts them, and recording goes on.
     */
    public Builder captureBytes(long bytes) {
      values.setCaptureBytes(bytes);
      return this;
    }

    /** Sets the chance that a run is recorded. The other runs are neither timed nor counted. */
    public Builder sampleRate(double rate) {
      values.setSampleRate(rate);
      return this;
    }

    /** Ends recording once this many runs were recorded; 0 for never. */
    public Builder maxRuns(long runs) {
      values.maxRuns = Settings.atLeast(0, "maxRuns", runs);
      return this;
    }

    /** Ends recording before the runs recorded, held or not, exceed this size; 0 for never. */
    public Builder maxBytes(long bytes) {
      values.maxBytes = Settings.atLeast(0, "maxBytes", bytes);
      return this;
    }

    /** Ends recording this long after it started, counting time asleep; 0 for never. */
    public Builder duration(long time, TimeUnit unit) {
      values.durationNanos = unit.toNanos(Settings.atLeast(0, "duration", time));
      return this;
    }

    /**
     * Keeps only runs and loads that take longer than this; 0 keeps all. It catches the slow run
     * itself, which running the model again seldom does. Faster runs count towards no limit.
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

    /**
     * Sets whether the shapes of each run's inputs, and the positions given to {@link
     * ETDump#setPosition}, are recorded. They are by default. Their values never are.
     */
    public Builder shapes(boolean recorded) {
      values.shapes = recorded;
      return this;
    }

    /** Returns the options. */
    public ProfilingOptions build() {
      return new ProfilingOptions(values.copy());
    }
  }
}
