package dev.etprof.internal.remote;

import dev.etprof.internal.Capture;
import dev.etprof.internal.Machine;
import dev.etprof.internal.Owner;
import dev.etprof.internal.Settings;
import dev.etprof.internal.Status;
import dev.etprof.internal.spool.Outbox;
import dev.etprof.internal.spool.TraceFolder;
import dev.etprof.remote.RemoteStatus;
import dev.etprof.spool.Uploader;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;

/**
 * Brings the capture in line with the request, one step at a time, on one thread.
 *
 * <p>Each capture is started with the time and runs that are left, so the recorder ends it on time
 * even if a step is late. No capture starts while the last one's runs wait in memory, so they are
 * always charged to the request that recorded them.
 */
final class Policy {
  static final long NEVER = -1;

  /** How often a running capture is counted, and checked for room. */
  static final long WATCH_MILLIS = 1000;

  /** How often runs are spooled, and what failed is tried again. */
  static final long STEP_MILLIS = 30_000;

  /** How often a capture that has kept no run still spools its counts. */
  static final long COUNTS_MILLIS = TimeUnit.MINUTES.toMillis(15);

  private final Machine machine;
  private final Capture capture;
  private final Owner owner;
  private final Caps caps;
  private final Ledger ledger;
  final Outbox outbox;
  private final Spooler spooler;

  private Request request = new Request("no values have been applied yet");

  /** The request whose runs are in the capture, or set aside. */
  private Request recording;

  private long steppedAt;
  private long setAsideAt;
  private boolean closing;
  private volatile boolean capturing;
  private volatile String reason = request.refusal;

  Policy(Machine machine, Capture capture, File folder, Uploader uploader, Caps caps) {
    this.machine = machine;
    this.capture = capture;
    this.caps = caps;
    owner = new Owner(capture, Owner.Rank.REMOTE);
    TraceFolder traces = new TraceFolder(machine, new File(folder, "traces"));
    ledger = new Ledger(machine, folder, traces);
    outbox = new Outbox(machine, traces, caps.spoolBytes, uploader, ledger);
    spooler = new Spooler(owner, ledger, outbox, caps);
  }

  /** Follows new values. Each step returns the milliseconds until {@link #tick}, or NEVER. */
  long apply(Request next) {
    request = next;
    return step(true);
  }

  long flush() {
    long delay = step(true);
    outbox.retryNow();
    return delay;
  }

  long tick() {
    return step(false);
  }

  /** Starts no more uploads. Unlike most methods here, any thread may call it. */
  void stopUploads() {
    outbox.close();
  }

  /** Spools the last runs, and unlocks the folder. */
  void close() {
    closing = true;
    apply(new Request("closed by the app"));
    try {
      ledger.close();
    } catch (IOException e) {
      outbox.report("the quotas were not saved: " + e);
    }
  }

  /** Unlike most methods here, any thread may call it. */
  RemoteStatus status() {
    Status status = owner.status();
    boolean enabled = capturing && status != null && status.enabled;
    String why = reason;
    if (capturing && !enabled) {
      String limit = status == null ? null : status.limitReached;
      why = limit == null ? "the capture was ended" : "the capture reached its " + limit;
    }
    return new RemoteStatus(enabled, why, outbox.status(), ledger.account());
  }

  private long step(boolean flush) {
    try {
      if (!ledger.isOpen()) {
        if (request.refusal != null && (closing || !ledger.hasHistory())) {
          return off(request.refusal, NEVER);
        }
        if (!ledger.open()) {
          return off("another process, or another RemoteProfiling, has the folder", STEP_MILLIS);
        }
        outbox.start();
      }
      long now = ledger.now();
      long delay = WATCH_MILLIS;
      if (flush || isStepDue(now)) {
        steppedAt = now;
        collect(now, flush);
        delay = decide(now, spooler.spool(recording, now, closing));
      }
      spooler.note();
      if (ledger.hasReport()) {
        outbox.start();
      }
      ledger.save();
      return owner.batches.isEmpty() || delay != NEVER ? delay : STEP_MILLIS;
    } catch (IOException | RuntimeException | LinkageError | OutOfMemoryError e) {
      // Profiling must stop if, say, the quotas cannot be saved: a restart would renew them.
      return off("stopped by " + e, STEP_MILLIS);
    }
  }

  private boolean isStepDue(long now) {
    Status status = owner.status();
    if (status == null || status.limitReached != null || millisLeft(recording) <= 0) {
      return true;
    }
    // The capture is emptied when it is half full, to leave room for runs until the next check.
    long full = Math.min(Settings.DEFAULT_CAPTURE_BYTES / 2, caps.spoolBytes);
    return now - steppedAt >= STEP_MILLIS || (status.bytes >= full && owner.batches.isEmpty());
  }

  /** Sets the runs aside, and ends the capture if it is over. */
  private void collect(long now, boolean flush) {
    Status status = owner.status();
    if (status == null
        || !status.enabled
        || !request.identity().equals(recording.identity())
        || millisLeft(recording) <= 0) {
      release();
    } else if (owner.batches.isEmpty()
        && (flush || status.runsKept > 0 || now - setAsideAt >= COUNTS_MILLIS)) {
      owner.setAside();
      setAsideAt = now;
    }
  }

  private long decide(long now, Throwable notSpooled) throws IOException {
    if (notSpooled != null && !capturing) {
      return off("runs wait in memory, after " + notSpooled, STEP_MILLIS);
    }
    if (request.refusal != null) {
      return off(request.refusal, NEVER);
    }
    if (machine.wallMillis() >= request.expiresAtMillis) {
      return off("the request has expired", NEVER);
    }
    ledger.follow(request, capture.label("app_version"));
    if (ledger.millisLeft(request, caps) <= 0) {
      return off("the request's duration, or the app's limit on it, is over", NEVER);
    }
    Allowance ofNewModel = ledger.allowance(request, caps, null);
    if (ofNewModel.whyUsedUp() != null) {
      return off(ofNewModel.whyUsedUp(), ofNewModel.whyOver() == null ? STEP_MILLIS : NEVER);
    }
    if (!capturing) {
      String refusal = owner.whoComesFirst();
      refusal = refusal == null ? owner.start(prepareCapture()) : refusal;
      if (refusal != null) {
        return off(refusal, STEP_MILLIS);
      }
      recording = request;
      setAsideAt = now;
      capturing = true;
    }
    // While runs wait in memory, the ledger does not know of them, and would allow too many.
    if (notSpooled == null) {
      reason = describe() + shareQuotas(ofNewModel);
    }
    return WATCH_MILLIS;
  }

  /** Tells the recorder each model's remaining runs. Returns status text for models with none. */
  private String shareQuotas(Allowance ofNewModel) {
    Map<String, Long> runs = new TreeMap<>();
    StringBuilder usedUp = new StringBuilder();
    for (String model : ledger.models()) {
      Allowance left = ledger.allowance(request, caps, model);
      runs.put(model, left.whyUsedUp() == null ? left.runs() : 0);
      if (left.whyUsedUp() != null) {
        usedUp.append("; for the model ").append(model).append(", ").append(left.whyUsedUp());
      }
    }
    owner.allowRuns(runs, ofNewModel.runs());
    return usedUp.toString();
  }

  private Settings prepareCapture() throws IOException {
    Settings settings = new Settings();
    settings.operators = request.operators && caps.operators;
    settings.shapes = caps.shapes;
    settings.sampleRate = Math.min(request.sampleRate, caps.sampleRate);
    settings.slowerThanNanos = request.slowerThanNanos;
    settings.models = new ArrayList<>(request.models);
    settings.maxRuns = ledger.leftToday(caps.runsPerDay, Usage.RUNS);
    settings.durationNanos = TimeUnit.MILLISECONDS.toNanos(Math.max(1, millisLeft(request)));
    String header = Report.header(settings, capture.allLabels(), machine.wallMillis());
    settings.journal = ledger.prepareCapture(header);
    return settings;
  }

  private String describe() {
    String text = RemoteKey.ENABLED.key + " is true";
    if (!request.missingKeys.isEmpty()) {
      text += "; defaults stand in for " + request.missingKeys;
    }
    if ((request.operators && !caps.operators)
        || request.sampleRate > caps.sampleRate
        || request.durationMillis > caps.durationMillis
        || request.maxRuns > caps.runsPerDay
        || request.maxBytes > caps.bytesPerDay) {
      text += "; the app's limits cap the request";
    }
    return text;
  }

  private long millisLeft(Request followed) {
    long untilExpiry = followed.expiresAtMillis - machine.wallMillis();
    return Math.min(ledger.millisLeft(followed, caps), untilExpiry);
  }

  private long off(String why, long delay) {
    reason = why;
    release();
    return delay;
  }

  private void release() {
    capturing = false;
    owner.release();
  }
}
