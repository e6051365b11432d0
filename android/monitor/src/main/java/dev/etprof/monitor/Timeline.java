package dev.etprof.monitor;

/** The clock of a trace's events. It is always above 0, which leaves 0 to mean "not timed". */
final class Timeline {
  private static final long ORIGIN = Math.min(0, System.nanoTime() - 1);

  private Timeline() {}

  static long now() {
    return System.nanoTime() - ORIGIN;
  }
}
