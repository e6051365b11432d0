package dev.etprof.monitor;

import dev.etprof.internal.TrailerKeys;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;

/**
 * How many more runs of each model a recording may take. {@link #hasRoom} may be called without a
 * lock, and the recording's lock guards the rest.
 */
final class ModelQuotas {
  static final class Quota {
    volatile long left;

    // Since the capture was last emptied.
    long recorded;
    boolean wasTimed;
  }

  private final Map<String, Quota> quotas = new ConcurrentHashMap<>();
  private volatile long runsOfOthers;

  /** While no quota is used up, a run need not look up its own. */
  private volatile boolean allHaveRoom;

  boolean hasRoom(Origin origin) {
    if (allHaveRoom) {
      return true;
    }
    Quota quota = quotas.get(origin.quotaKey);
    return (quota == null ? runsOfOthers : quota.left) > 0;
  }

  /** Counts a run that was timed, and uses the quota if it is kept. Returns false if it may not. */
  boolean admit(Origin origin, boolean isKept) {
    // Models past the limit of methods share one quota.
    boolean hasOwn = quotas.size() < TrailerKeys.MAX_METHODS || quotas.containsKey(origin.quotaKey);
    Quota quota = of(hasOwn ? origin.quotaKey : "");
    if (quota.left <= 0) {
      return false;
    }
    quota.wasTimed = true;
    if (isKept) {
      if (--quota.left == 0) {
        allHaveRoom = false;
      }
      quota.recorded++;
    }
    return true;
  }

  void allow(Map<String, Long> runs, long others) {
    runsOfOthers = others;
    for (String model : runs.keySet()) {
      of(model);
    }
    long least = others;
    for (Map.Entry<String, Quota> entry : quotas.entrySet()) {
      Long allowed = runs.get(entry.getKey());
      Quota quota = entry.getValue();
      quota.left = (allowed == null ? others : allowed) - quota.recorded;
      least = Math.min(least, quota.left);
    }
    allHaveRoom = least > 0;
  }

  /** Returns the runs recorded of each model that was timed. */
  Map<String, Long> counts() {
    Map<String, Long> counts = new TreeMap<>();
    for (Map.Entry<String, Quota> entry : quotas.entrySet()) {
      if (entry.getValue().wasTimed) {
        counts.put(entry.getKey(), entry.getValue().recorded);
      }
    }
    return counts;
  }

  void countAfresh() {
    for (Quota quota : quotas.values()) {
      quota.recorded = 0;
      quota.wasTimed = false;
    }
  }

  private Quota of(String model) {
    Quota quota = quotas.get(model);
    if (quota == null) {
      quota = new Quota();
      quota.left = runsOfOthers;
      quotas.put(model, quota);
    }
    return quota;
  }
}
