package dev.etprof.runner;

import java.util.Arrays;
import java.util.List;

/**
 * Timed runs: the most that the job allows, or fewer if they use up its time. {@code
 * tests/jobs/pacing.txt} checks that the C++ runner does the same.
 */
final class Phase {
  /** A run this long hides the cost of cold caches and of setting up the recorder. */
  private static final long SLOW_RUN_NANOS = 100_000_000;

  /** A turn is short, so that all invocations meet the same clock speed, heat and other load. */
  private static final long TURN_NANOS = 1_000_000;

  private final int minRuns;
  private final int maxRuns;
  private final long maxNanos;

  Phase(int minRuns, int maxRuns, long maxNanos) {
    this.minRuns = minRuns;
    this.maxRuns = maxRuns;
    this.maxNanos = maxNanos;
  }

  /** Makes a run that does not count, unless the model is too slow to need one. */
  static void rehearse(Timed invocation) {
    if (invocation.lastRunNanos() < SLOW_RUN_NANOS) {
      invocation.timeOneRun();
    }
  }

  /** Returns the times of each invocation's runs. */
  long[][] timeInTurns(List<Timed> invocations, boolean rehearsed) {
    Tally[] tallies = new Tally[invocations.size()];
    for (int i = 0; i < tallies.length; i++) {
      tallies[i] = new Tally();
    }
    while (!areOver(tallies)) {
      for (int i = 0; i < tallies.length; i++) {
        if (rehearsed && (tallies.length > 1 || tallies[i].runs == 0)) {
          // Another invocation, or our own set-up, has displaced this one from the caches.
          rehearse(invocations.get(i));
        }
        tallies[i].takeTurn(invocations.get(i));
      }
    }
    long[][] times = new long[tallies.length][];
    for (int i = 0; i < tallies.length; i++) {
      times[i] = Arrays.copyOf(tallies[i].times, tallies[i].runs);
    }
    return times;
  }

  /** Invocations stop together, since runs made alone would meet other conditions. */
  private boolean areOver(Tally[] tallies) {
    boolean oneIsOver = false;
    for (Tally tally : tallies) {
      if (tally.runs < minRuns) {
        return false;
      }
      oneIsOver |= tally.isOver();
    }
    return oneIsOver;
  }

  /** Each run counts for the fastest one's time, so that a busy device makes as many runs. */
  private final class Tally {
    final long[] times = new long[maxRuns];
    int runs;
    private long fastestNanos = Long.MAX_VALUE;

    void takeTurn(Timed invocation) {
      for (long spent = 0; spent < TURN_NANOS && !isOver(); ) {
        long nanos = invocation.timeOneRun();
        times[runs++] = nanos;
        fastestNanos = Math.min(fastestNanos, nanos);
        spent += nanos;
      }
    }

    boolean isOver() {
      return runs == maxRuns || (runs >= minRuns && runs * fastestNanos >= maxNanos);
    }
  }
}
