package dev.etprof.monitor;

/** The clock of a trace's events. It starts with the process, so it tells nothing of the boot. */
final class Timeline {
  /** By {@link System#nanoTime}, which is CLOCK_MONOTONIC. */
  static final long ZERO = System.nanoTime() - 1;

  private Timeline() {}

  static long now() {
    return System.nanoTime() - ZERO;
  }
}
