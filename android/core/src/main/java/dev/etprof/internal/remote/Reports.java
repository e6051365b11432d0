package dev.etprof.internal.remote;

import dev.etprof.internal.Exit;
import dev.etprof.internal.Journal;
import dev.etprof.internal.Machine;
import dev.etprof.internal.Platform;
import dev.etprof.internal.TrailerKeys;
import dev.etprof.internal.spool.Outbox;
import dev.etprof.internal.spool.TraceFolder;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/**
 * Finds the runs that died or were lost, and queues reports of them for the server. The queue is in
 * the quota file, so one save both counts a run and queues it, and no eviction can take a report.
 * The ledger's lock guards it.
 */
final class Reports {
  /** Past this many waiting reports, deaths are only counted, as lost. */
  static final int MOST_WAITING = 100;

  /** While this many reports wait, further losses are added up for one later report. */
  private static final int MOST_WAITING_FOR_LOSSES = 16;

  private final Machine machine;
  private final File journalFile;
  private final Quotas used;
  private Journal journal;

  Reports(Machine machine, File folder, Quotas used) {
    this.machine = machine;
    this.used = used;
    journalFile = new File(folder, "journal");
  }

  /** Accounts for what the last process left behind. {@code runsInSpool} are still to be sent. */
  void settleLastProcess(long runsInSpool) throws IOException {
    Account account = used.account;
    ByteBuffer last = used.journalId == 0 ? null : Journal.read(journalFile, used.journalId);
    used.journalId = 0;
    if (last != null) {
      long recorded = used.recordedBeforeJournal + last.getLong(TrailerKeys.JOURNAL_RECORDED_AT);
      account.recorded = Math.max(account.recorded, recorded);
    }
    long inMemory = account.waiting() - runsInSpool;
    if (inMemory > 0) {
      account.lost[Loss.APP_ENDED.ordinal()] += inMemory;
    } else {
      account.recorded -= inMemory; // The spool is older than the quota file.
    }

    List<Integer> deaths =
        last == null ? Collections.<Integer>emptyList() : Report.findDeaths(last);
    account.recorded += deaths.size();
    if (!deaths.isEmpty() && used.reports.size() < MOST_WAITING) {
      account.died += deaths.size();
      boolean hasRebooted = !machine.bootId().equals(used.bootId);
      Exit exit = machine.exitOf(used.pid, used.aliveAtWallMillis);
      queue(new Report(used.header).withDeaths(last, deaths, exit, hasRebooted));
      return;
    }
    account.lost[Loss.SPOOL_FULL.ordinal()] += deaths.size();
    // Now, while the header still has the labels of the launch that lost them.
    if (hasUnreportedLosses() && used.reports.size() < MOST_WAITING_FOR_LOSSES) {
      queue(new Report(used.header));
    }
  }

  /** Returns this process's journal. The last one must be settled and saved first. */
  Journal journal() throws IOException {
    if (journal == null) {
      journal = new Journal(machine, journalFile);
      used.journalId = journal.id;
      used.recordedBeforeJournal = used.account.recorded;
      used.pid = Platform.pid();
      used.bootId = machine.bootId();
      used.aliveAtWallMillis = machine.wallMillis();
    }
    return journal;
  }

  void closeJournal() {
    if (journal != null) {
      journal.close();
    }
  }

  boolean isEmpty() {
    return used.reports.isEmpty() && !hasUnreportedLosses();
  }

  /** Returns the name of the next report to upload, and makes one of the losses if none waits. */
  String next() throws IOException {
    if (used.reports.isEmpty()) {
      queue(new Report(used.header));
    }
    return used.reports.keySet().iterator().next();
  }

  private boolean hasUnreportedLosses() {
    return !Arrays.equals(used.account.lost, used.lostAndReported);
  }

  /** Queues the report, with all the losses that no earlier report has told. */
  private void queue(Report report) throws IOException {
    long[] lost = used.account.lost.clone();
    for (int i = 0; i < lost.length; i++) {
      lost[i] -= used.lostAndReported[i];
    }
    String name = TraceFolder.name(Math.max(0, machine.wallMillis()), 0) + ".etdump.gz";
    used.reports.put(name, Outbox.gzip(report.encode(lost)));
    System.arraycopy(used.account.lost, 0, used.lostAndReported, 0, lost.length);
  }
}
