package dev.etprof.internal.remote;

/** What one model has left, of the request's quotas and of its share of the app's daily limits. */
final class Allowance {
  /** Less than this holds no useful trace. */
  static final long LEAST_BYTES = 4096;

  long requestRuns;
  long requestBytes;
  long dayRuns;
  long dayBytes;

  /**
   * Returns what a model has left of a daily limit. It may use half of what the other models leave,
   * so that a model which first runs late in the day still finds room.
   *
   * @param least a share is never smaller than this, while the limit has that much left
   */
  static long shareLeft(long limit, long usedByAll, long usedByModel, long least) {
    long leftByOthers = limit - usedByAll + usedByModel;
    long share = Math.max(leftByOthers - leftByOthers / 2, least);
    return Math.min(share - usedByModel, limit - usedByAll);
  }

  long runs() {
    return Math.max(0, Math.min(requestRuns, dayRuns));
  }

  long bytes() {
    return Math.max(0, Math.min(requestBytes, dayBytes));
  }

  /** Returns which of the request's quotas is used up, or null. */
  String whyOver() {
    if (requestRuns <= 0) {
      return "the request's quota of runs is used up";
    }
    return requestBytes < LEAST_BYTES ? "the request's quota of bytes is used up" : null;
  }

  /** Returns which quota or limit is used up, or null. */
  String whyUsedUp() {
    if (whyOver() != null || (runs() > 0 && bytes() >= LEAST_BYTES)) {
      return whyOver();
    }
    return "the app's limit for the day is used up";
  }
}
