package dev.etprof.runner;

import java.util.Arrays;

/**
 * Runs until the medians of three windows of runs in a row agree. Medians let a preempted run pass,
 * while a trend keeps the windows apart. {@code tests/jobs/pacing.txt} checks that the C++ runner
 * does the same.
 */
final class WarmUp {
  private static final double TOLERANCE = 1.05;
  private static final int WINDOWS = 3;
  private static final int MAX_WINDOW_RUNS = 4096;

  long runs;
  boolean settled;

  private final long minNanos;
  private final long[] window = new long[MAX_WINDOW_RUNS];
  private final long[] medians = new long[WINDOWS];
  private int windowRuns;
  private long windowNanos;
  private int windowsClosed;
  private long nanos;

  private WarmUp(long minNanos) {
    this.minNanos = minNanos;
  }

  /** The invocation's last run counts as the first. */
  static WarmUp run(Timed invocation, long minNanos, long maxNanos) {
    WarmUp warmUp = new WarmUp(minNanos);
    warmUp.add(invocation.lastRunNanos());
    while (!warmUp.settled && warmUp.nanos < maxNanos) {
      warmUp.add(invocation.timeOneRun());
    }
    return warmUp;
  }

  private void add(long runNanos) {
    runs++;
    nanos += runNanos;
    window[windowRuns++] = runNanos;
    windowNanos += runNanos;
    if (windowRuns == window.length || windowNanos >= minNanos / WINDOWS) {
      closeWindow();
    }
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
