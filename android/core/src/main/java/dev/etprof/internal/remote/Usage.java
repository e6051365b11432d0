package dev.etprof.internal.remote;

import java.util.Map;
import java.util.TreeMap;

/** The runs and bytes that one request, or one day, has used. */
final class Usage {
  static final int RUNS = 0;
  static final int BYTES = 1;

  private static final int MOST_MODELS = 64;

  /** A hash of the request's values and the app's version. For a day, that version alone. */
  String name = "";

  /** By the steady clock. */
  long start;

  /** RUNS and BYTES, by the model's fingerprint. */
  final Map<String, long[]> byModel = new TreeMap<>();

  /** RUNS and BYTES that no listed model is charged with. Older quota files have only these. */
  final long[] unlisted = new long[2];

  /** {@code model} may be null, for one that has not run yet. */
  long of(String model, int what) {
    long[] used = model == null ? null : byModel.get(model);
    return used == null ? 0 : used[what];
  }

  long total(int what) {
    long total = unlisted[what];
    for (long[] used : byModel.values()) {
      total += used[what];
    }
    return total;
  }

  void add(String model, long runs, long bytes) {
    if (!byModel.containsKey(model) && byModel.size() < MOST_MODELS) {
      byModel.put(model, new long[2]);
    }
    long[] used = byModel.containsKey(model) ? byModel.get(model) : unlisted;
    used[RUNS] += runs;
    used[BYTES] += bytes;
  }

  /** Keeps the totals, and forgets which model used what. */
  void forgetModels() {
    unlisted[RUNS] = total(RUNS);
    unlisted[BYTES] = total(BYTES);
    byModel.clear();
  }
}
