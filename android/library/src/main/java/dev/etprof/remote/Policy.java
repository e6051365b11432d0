package dev.etprof.remote;

import static org.pytorch.executorch.CaptureOwner.REMOTE;

import dev.etprof.spool.Spool;
import java.io.File;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.pytorch.executorch.ProfilingOptions;
import org.pytorch.executorch.ProfilingOptions.Level;
import org.pytorch.executorch.ProfilingStatus;

/**
 * Brings the capture in line with the request, one step at a time, on one thread.
 *
 * <p>Each capture is started with the time and runs that are left, so the recorder ends it on time
 * even if a step is late.
 */
final class Policy {
  static final long NEVER = -1;
  static final long STEP_MILLIS = 30_000;

  private static final long MAX_CAPTURE_BYTES = 16 << 20;
  // Less than this holds no useful trace.
  private static final long MIN_CAPTURE_BYTES = 4096;

  private final File ledgerFile;
  private final Spool spool;
  private final Limits limits;

  private Request request = new Request("no values have been applied yet");
  private Ledger ledger;
  private long runsCharged;
  private volatile boolean capturing;
  private volatile String reason = request.refusal;

  Policy(File ledgerFile, Spool spool, Limits limits) {
    this.ledgerFile = ledgerFile;
    this.spool = spool;
    this.limits = limits;
  }

  /**
   * Spools what was recorded, then stops or starts the capture as needed.
   *
   * @param next the new request, or null to go on with the last
   * @return the milliseconds until the next step is due, or NEVER
   */
  long step(Request next, long now) {
    boolean changed = next != null && !next.identity().equals(request.identity());
    try {
      try {
        if (capturing) {
          collect(changed || now >= endMillis());
        }
      } finally {
        request = next == null ? request : next; // only now: the runs were the old request's
      }
      return decide(now);
    } catch (IOException | RuntimeException | LinkageError | OutOfMemoryError e) {
      // Such as quotas that cannot be saved, and so would not survive a restart.
      return off("stopped by " + e, STEP_MILLIS);
    }
  }

  /** Any thread may ask. */
  RemoteStatus status() {
    ProfilingStatus capture = REMOTE.status();
    boolean recording = capturing && capture != null && capture.isEnabled();
    String why = reason;
    if (capturing && !recording) {
      String limit = capture == null ? null : capture.getLimitReached();
      why = limit == null ? "the capture was ended" : "the capture reached its " + limit;
    }
    return new RemoteStatus(recording, why, spool.status());
  }

  private void collect(boolean mustEnd) throws IOException {
    if (mustEnd) {
      REMOTE.stop();
    }
    ProfilingStatus before = REMOTE.status();
    if (before != null) {
      byte[] trace = REMOTE.drain();
      ProfilingStatus after = REMOTE.status();
      charge((after == null ? before : after).getRunsRecorded(), trace);
    }
    if (before == null || !before.isEnabled()) {
      release();
    }
  }

  private void charge(long runsRecorded, byte[] trace) throws IOException {
    // Runs are charged before they are spooled, so an app that keeps dying stays within its quota.
    if (runsRecorded > runsCharged) {
      ledger.charge(runsRecorded - runsCharged, 0);
      runsCharged = runsRecorded;
    }
    if (trace != null) {
      long stored = spool.store(trace, bytesLeft());
      ledger.charge(0, stored > 0 ? stored : trace.length);
    }
  }

  private long decide(long now) throws IOException {
    if (request.refusal != null) {
      return off(request.refusal, NEVER);
    }
    if (now >= request.expiresAtMillis) {
      return off("the request has expired", NEVER);
    }
    if (ledger == null) {
      ledger = new Ledger(ledgerFile, now);
    }
    ledger.open(request.identity(), now);
    if (now >= endMillis()) {
      return off("the request's duration, or the app's limit on it, is over", NEVER);
    }
    if (ledger.requestRuns >= request.maxRuns) {
      return off("the request's quota of runs is used up", NEVER);
    }
    if (request.maxBytes - ledger.requestBytes < MIN_CAPTURE_BYTES) {
      return off("the request's quota of bytes is used up", NEVER);
    }
    if (runsLeft() <= 0 || bytesLeft() < MIN_CAPTURE_BYTES) {
      return off("the app's limit for the day is used up", STEP_MILLIS);
    }
    if (!capturing) {
      String refusal = REMOTE.start(options(now));
      if (refusal != null) {
        return off(refusal, STEP_MILLIS);
      }
      runsCharged = 0;
      capturing = true;
    }
    reason = describe();
    return Math.min(STEP_MILLIS, endMillis() - now);
  }

  private ProfilingOptions options(long now) {
    return ProfilingOptions.builder()
        .level(limits.level == Level.RUNS ? Level.RUNS : request.level)
        .sampleRate(Math.min(request.sampleRate, limits.sampleRate))
        .slowerThan(request.slowerThanNanos, TimeUnit.NANOSECONDS)
        .modelFilter(request.models.toArray(new String[0]))
        .maxRuns(runsLeft())
        .duration(endMillis() - now, TimeUnit.MILLISECONDS)
        .captureBytes(Math.min(Math.min(bytesLeft(), limits.spoolBytes), MAX_CAPTURE_BYTES))
        .build();
  }

  private String describe() {
    String text = RemoteKey.ENABLED.key + " is true";
    if (!request.missingKeys.isEmpty()) {
      text += "; defaults stand in for " + request.missingKeys;
    }
    if ((limits.level == Level.RUNS && request.level != Level.RUNS)
        || request.sampleRate > limits.sampleRate
        || request.durationMillis > limits.durationMillis
        || request.maxRuns > limits.runsPerDay
        || request.maxBytes > limits.bytesPerDay) {
      text += "; the app's limits cap the request";
    }
    return text;
  }

  private long endMillis() {
    long duration = Math.min(request.durationMillis, limits.durationMillis);
    return Math.min(ledger.requestStartMillis + duration, request.expiresAtMillis);
  }

  private long runsLeft() {
    return Math.min(request.maxRuns - ledger.requestRuns, limits.runsPerDay - ledger.dayRuns);
  }

  private long bytesLeft() {
    return Math.min(request.maxBytes - ledger.requestBytes, limits.bytesPerDay - ledger.dayBytes);
  }

  private long off(String why, long delay) {
    reason = why;
    release();
    return delay;
  }

  private void release() {
    if (capturing) {
      capturing = false;
      REMOTE.release();
    }
  }
}
