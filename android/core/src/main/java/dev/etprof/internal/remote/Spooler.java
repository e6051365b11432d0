package dev.etprof.internal.remote;

import dev.etprof.internal.Owner;
import dev.etprof.internal.Recorder.Batch;
import dev.etprof.internal.spool.Outbox;
import java.io.IOException;
import java.util.concurrent.TimeUnit;

/** Moves the runs that were set aside into the spool, within the quotas, and counts each loss. */
final class Spooler {
  /** How long runs wait in memory for a disk that fails. */
  static final long GIVE_UP_MILLIS = TimeUnit.MINUTES.toMillis(30);

  private final Owner owner;
  private final Ledger ledger;
  private final Outbox outbox;
  private final Caps caps;

  private long runsNoted;
  private long clearedNoted;
  private long failingSince;

  /** Why runs still wait in memory, or null. */
  private Throwable failure;

  Spooler(Owner owner, Ledger ledger, Outbox outbox, Caps caps) {
    this.owner = owner;
    this.ledger = ledger;
    this.outbox = outbox;
    this.caps = caps;
  }

  /** Adds the runs that were recorded or cleared since the last call to the ledger's counts. */
  void note() {
    long cleared = owner.runsCleared();
    long recorded = owner.runsRecorded();
    ledger.record(recorded - runsNoted);
    runsNoted = recorded;
    lose(Loss.CLEARED, cleared - clearedNoted);
    clearedNoted = cleared;
  }

  /**
   * Returns null once nothing waits, or else why the runs are kept for the next try.
   *
   * @param request the one that recorded them
   * @param lastTry whether there is no next one
   */
  Throwable spool(Request request, long now, boolean lastTry) {
    for (Batch batch = owner.batches.peek(); batch != null; batch = owner.batches.peek()) {
      note();
      try {
        store(batch, request);
        failure = null;
      } catch (IOException | RuntimeException | OutOfMemoryError e) {
        failingSince = failure == null ? now : failingSince;
        failure = e;
        outbox.report("a trace was not stored: " + e);
        if (!lastTry && now - failingSince < GIVE_UP_MILLIS) {
          return e;
        }
        lose(Loss.NOT_WRITTEN, batch.runsKept());
      }
      owner.batches.remove().free();
      lose(Loss.CAPTURE_FULL, batch.runsDropped());
    }
    failure = null;
    return null;
  }

  /** Quotas count gzipped bytes, so this gzips the trace, and drops runs until it fits. */
  private void store(Batch batch, Request request) throws IOException {
    Charge charge = new Charge(ledger, request, caps, batch.runsByModel());
    long room = Math.min(charge.bytesLeft, outbox.largestTrace());
    long allowed = Math.min(batch.runsKept(), charge.runsLeft);
    long runs = allowed;
    byte[] gzipped = Outbox.gzip(batch.encode(runs));
    while (gzipped.length > room && runs > 0) {
      runs = runs * room / gzipped.length;
      gzipped = Outbox.gzip(batch.encode(runs));
    }
    if (gzipped.length <= room) {
      outbox.store(gzipped, runs, charge);
    }
    boolean quotaIsTighter = room == charge.bytesLeft;
    if (quotaIsTighter && (runs < allowed || gzipped.length > room)) {
      charge.useUpBytes();
    }
    lose(quotaIsTighter ? Loss.OVER_QUOTA : Loss.SPOOL_FULL, batch.runsKept() - runs);
  }

  private void lose(Loss why, long runs) {
    if (runs > 0) {
      ledger.lose(why, runs);
      outbox.countLoss(runs + (runs == 1 ? " run was" : " runs were") + " lost: " + why.words);
    }
  }
}
