package dev.etprof.monitor;

/** Some of one context's runs in the {@link RunStore}, which links them from oldest to newest. */
final class RunQueue {
  final Context context;

  int held;
  int oldest;
  int newest;

  /** Its place in the store's ranking, or -1. */
  int rank = -1;

  RunQueue(Context context) {
    this.context = context;
  }
}
