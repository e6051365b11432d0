package dev.etprof.runner;

import java.util.Arrays;

/**
 * Decides when a model's times have settled: when the medians of three windows of runs in a row
 * agree. Medians let a preempted run pass, while a trend keeps the windows apart.
 */
final class WarmUp {
  private static final double TOLERANCE = 1.05;
  private static final int WINDOWS = 3;
  private static final int MAX_WINDOW_RUNS = 4096;

  private final long minNanos;
  private final long maxNanos;
  private final long[] window = new long[MAX_WINDOW_RUNS];
  private final long[] medians = new long[WINDOWS];
  private int windowRuns;
  private long windowNanos;
  private int windowsClosed;
  private long runs;
  private long nanos;
  private boolean settled;

  WarmUp(long minNanos, long maxNanos) {
    this.minNanos = minNanos;
    this.maxNanos = maxNanos;
  }

  void add(long runNanos) {
    runs++;
    nanos += runNanos;
    window[windowRuns++] = runNanos;
    windowNanos += runNanos;
    if (windowRuns == window.length || windowNanos >= minNanos / WINDOWS) {
      closeWindow();
    }
  }

  boolean isOver() {
    return settled || nanos >= maxNanos;
  }

  boolean hasSettled() {
    return settled;
  }

  long runs() {
    return runs;
  }

  private void closeWindow() {
    Arrays.sort(window, 0, windowRuns);
    medians[windowsClosed++ % WINDOWS] = window[(windowRuns - 1) / 2];
    windowRuns = 0;
    windowNanos = 0;
    long[] sorted = medians.clone();
    Arrays.sort(sorted);
    settled =
        windowsClosed >= WINDOWS
            && nanos >= minNanos
            && sorted[WINDOWS - 1] <= sorted[0] * TOLERANCE;
  }
}
