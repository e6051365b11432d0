package dev.etprof.runner;

import java.util.Arrays;

/** One model's runs in a phase: the most that the job allows, or fewer if they use up its time. */
final class Phase {
  private final long minRuns;
  private final long[] times;
  private long nanosLeft;
  private int runs;

  Phase(Job job, String name) {
    minRuns = job.number(name + ".min_runs");
    times = new long[(int) job.number(name + ".max_runs")];
    nanosLeft = job.number(name + ".max_ns");
  }

  void add(long nanos) {
    times[runs++] = nanos;
    nanosLeft -= nanos;
  }

  boolean isOver() {
    return runs == times.length || (runs >= minRuns && nanosLeft <= 0);
  }

  long[] times() {
    return Arrays.copyOf(times, runs);
  }
}
