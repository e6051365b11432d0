package dev.etprof.internal.remote;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/** What became of every run that requests have recorded into one folder. */
public final class Account {
  public long recorded;
  public long uploaded;
  public long died;
  final long[] lost = new long[Loss.values().length];

  /** In memory or in the spool. */
  public long waiting() {
    return recorded - uploaded - died - lost();
  }

  public long lost() {
    long sum = 0;
    for (long runs : lost) {
      sum += runs;
    }
    return sum;
  }

  public Map<String, Long> lostByReason() {
    Map<String, Long> reasons = new LinkedHashMap<>();
    for (Loss loss : Loss.values()) {
      if (lost[loss.ordinal()] > 0) {
        reasons.put(loss.key(), lost[loss.ordinal()]);
      }
    }
    return Collections.unmodifiableMap(reasons);
  }

  Account copy() {
    Account copy = new Account();
    copy.recorded = recorded;
    copy.uploaded = uploaded;
    copy.died = died;
    System.arraycopy(lost, 0, copy.lost, 0, lost.length);
    return copy;
  }
}
