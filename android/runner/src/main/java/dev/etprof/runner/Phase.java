package dev.etprof.runner;

import java.util.Arrays;
import java.util.List;

/**
 * One model's runs in a phase: the most that the job allows, or fewer if they use up its time. Each
 * run is charged as the fastest, so that a busy device gives as many runs as an idle one.
 */
final class Phase {
  private final int minRuns;
  private final long maxNanos;
  private final long[] times;
  private long fastestNanos = Long.MAX_VALUE;
  private int runs;

  Phase(int minRuns, int maxRuns, long maxNanos) {
    this.minRuns = minRuns;
    this.maxNanos = maxNanos;
    times = new long[maxRuns];
  }

  void add(long nanos) {
    times[runs++] = nanos;
    fastestNanos = Math.min(fastestNanos, nanos);
  }

  boolean isEmpty() {
    return runs == 0;
  }

  boolean isOver() {
    return runs == times.length || (runs >= minRuns && runs * fastestNanos >= maxNanos);
  }

  /** Models that take turns stop together, since runs made alone would meet other conditions. */
  static boolean areOver(List<Phase> phases) {
    boolean oneIsOver = false;
    for (Phase phase : phases) {
      if (phase.runs < phase.minRuns) {
        return false;
      }
      oneIsOver |= phase.isOver();
    }
    return oneIsOver;
  }

  long[] times() {
    return Arrays.copyOf(times, runs);
  }
}
