package dev.etprof.internal.remote;

/** What a request has left, of its own quotas and of the app's limits. */
final class Allowance {
  // Less than this holds no useful trace.
  private static final long LEAST_BYTES = 4096;

  final long millis;
  final long requestRuns;
  final long requestBytes;
  final long dayRuns;
  final long dayBytes;

  Allowance(long millis, long requestRuns, long requestBytes, long dayRuns, long dayBytes) {
    this.millis = millis;
    this.requestRuns = requestRuns;
    this.requestBytes = requestBytes;
    this.dayRuns = dayRuns;
    this.dayBytes = dayBytes;
  }

  long runs() {
    return Math.max(0, Math.min(requestRuns, dayRuns));
  }

  long bytes() {
    return Math.max(0, Math.min(requestBytes, dayBytes));
  }

  /** Returns why the request is over for good, or null. */
  String whyOver() {
    if (millis <= 0) {
      return "the request's duration, or the app's limit on it, is over";
    }
    if (requestRuns <= 0) {
      return "the request's quota of runs is used up";
    }
    return requestBytes < LEAST_BYTES ? "the request's quota of bytes is used up" : null;
  }

  boolean isUsedUp() {
    return runs() == 0 || bytes() < LEAST_BYTES;
  }
}
