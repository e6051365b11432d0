package dev.etprof.internal.remote;

import static dev.etprof.internal.remote.Usage.BYTES;
import static dev.etprof.internal.remote.Usage.RUNS;

import dev.etprof.internal.Journal;
import dev.etprof.internal.Machine;
import dev.etprof.internal.spool.Outbox;
import dev.etprof.internal.spool.TraceFolder;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;

/**
 * What the request and the day have used, and what became of each run, kept across launches. Only
 * one ledger at a time, in any process, has a folder open.
 *
 * <p>It is right after a kill at any moment. A trace is charged before it appears, and counted as
 * gone before it is deleted. So at the next launch, the runs that are neither counted as gone nor
 * in the spool are those that were still in memory.
 */
final class Ledger implements Outbox.Accounting {
  private static final long DAY_MILLIS = TimeUnit.DAYS.toMillis(1);
  private static final int LARGEST_FILE = 4 << 20;
  private static final Pattern REPORT = Pattern.compile("[0-9a-f]{32}\\.etdump\\.gz");

  private final Machine machine;
  private final File folder;
  private final File file;
  private final File reportFolder;
  private final TraceFolder traces;

  private Closeable lock;
  private Quotas used;
  private Reports reports;
  private boolean unsaved;
  private volatile Account published = new Account();
  private volatile boolean hasReport;

  Ledger(Machine machine, File folder, TraceFolder traces) {
    this.machine = machine;
    this.folder = folder;
    this.traces = traces;
    file = new File(folder, "quotas");
    reportFolder = new File(folder, "report");
  }

  /** Whether an earlier launch left something to upload or to account for. */
  boolean hasHistory() {
    return file.exists() || !traces.oldestFirst().isEmpty();
  }

  synchronized boolean isOpen() {
    return used != null;
  }

  /** Returns false if another has the folder open. */
  synchronized boolean open() throws IOException {
    lock = lock == null ? machine.tryLock(new File(folder, "lock")) : lock;
    if (lock == null) {
      return false;
    }
    Quotas stored = read();
    deleteRemoved(stored);
    for (File uploaded : traces.emptied()) {
      stored.removed.add(uploaded.getName());
      stored.account.uploaded += TraceFolder.runsIn(uploaded);
    }
    reports = new Reports(machine, folder, stored);
    reports.settleLastProcess(traces.runs());
    used = stored;
    changed();
    return true;
  }

  /** Leaves the folder to the next ledger. */
  synchronized void close() throws IOException {
    try (Closeable held = lock) {
      if (held != null && isOpen()) {
        reports.closeJournal();
        save();
      }
    } finally {
      lock = null;
      used = null;
      hasReport = false;
    }
  }

  /** Returns a copy of the counts. It takes no lock, so it never waits for a write. */
  Account account() {
    return published;
  }

  /** Returns the steady time, and opens a new day if one is due. */
  synchronized long now() {
    used.clock.advance(machine);
    if (used.clock.now - used.day.start >= DAY_MILLIS) {
      used.day = new Usage();
      used.day.start = used.clock.now;
      changed();
    }
    return used.clock.now;
  }

  /**
   * A request starts with nothing used, unless this version of the app has followed it lately.
   *
   * @param appVersion null if the app has set none
   */
  synchronized void follow(Request request, String appVersion) {
    String version = appVersion == null ? "" : " " + appVersion;
    String hash = hash(request.identity() + version);
    if (!hash.equals(used.current.name)) {
      used.follow(hash);
      changed();
    }
    // The models of a new version get shares of what the day has left.
    if (!hash(version).equals(used.day.name)) {
      used.day.name = hash(version);
      used.day.forgetModels();
      changed();
    }
  }

  /** Returns how long the request that is followed has left. */
  synchronized long millisLeft(Request request, Caps caps) {
    long duration = Math.min(request.durationMillis, caps.durationMillis);
    return duration - (used.clock.now - used.current.start);
  }

  /** Returns the models that have used some of the request or of the day. */
  synchronized Set<String> models() {
    Set<String> models = new TreeSet<>(used.current.byModel.keySet());
    models.addAll(used.day.byModel.keySet());
    return models;
  }

  /** Returns what a model has left. {@code model} is null for one that has used nothing. */
  synchronized Allowance allowance(Request request, Caps caps, String model) {
    Usage asked = used.current;
    Usage day = used.day;
    Allowance left = new Allowance();
    left.requestRuns = request.maxRuns - asked.unlisted[RUNS] - asked.of(model, RUNS);
    left.requestBytes = request.maxBytes - asked.unlisted[BYTES] - asked.of(model, BYTES);
    if (request.models.size() == 1) {
      // No other model can come, so there is nothing to keep back.
      left.dayRuns = leftToday(caps.runsPerDay, RUNS);
      left.dayBytes = leftToday(caps.bytesPerDay, BYTES);
    } else {
      left.dayRuns = Allowance.shareLeft(caps.runsPerDay, day.total(RUNS), day.of(model, RUNS), 1);
      left.dayBytes =
          Allowance.shareLeft(
              caps.bytesPerDay, day.total(BYTES), day.of(model, BYTES), Allowance.LEAST_BYTES);
    }
    return left;
  }

  /** Returns what all models together have left of a daily limit on RUNS or BYTES. */
  synchronized long leftToday(long limit, int what) {
    return Math.max(0, limit - used.day.total(what));
  }

  /** Charges a model's quotas. Negative numbers refund an earlier charge. */
  synchronized void use(String model, long runs, long bytes) {
    used.current.add(model, runs, bytes);
    used.day.add(model, runs, bytes);
    changed();
  }

  synchronized void record(long runs) {
    if (runs != 0) {
      used.account.recorded += runs;
      changed();
    }
  }

  synchronized void lose(Loss why, long runs) {
    used.account.lost[why.ordinal()] += runs;
    changed();
  }

  /** Saves what the next launch needs to report a death, and returns the capture's journal. */
  synchronized Journal prepareCapture(String header) throws IOException {
    save();
    Journal journal = reports.journal();
    used.header = header;
    changed();
    save();
    return journal;
  }

  @Override
  public boolean hasReport() {
    return hasReport;
  }

  @Override
  public synchronized File writeReport() throws IOException {
    requireOpen();
    String name = reports.next();
    // Saved first, so that after a kill the server gets the same file again, and no second one.
    changed();
    save();
    for (File stale : Machine.list(reportFolder, REPORT)) {
      machine.delete(stale);
    }
    File report = new File(reportFolder, name);
    machine.write(report, used.reports.get(name));
    return report;
  }

  @Override
  public synchronized void remove(File trace, boolean uploaded) throws IOException {
    requireOpen();
    if (!uploaded) {
      evict(trace);
      return;
    }
    if (reportFolder.equals(trace.getParentFile())) {
      used.reports.remove(trace.getName());
      changed();
      machine.delete(trace);
    } else {
      if (used.removed.add(trace.getName())) {
        used.account.uploaded += TraceFolder.runsIn(trace);
        changed();
      }
      // This frees the space even if the disk is too full to save the count. The empty file then
      // tells the next launch that it was uploaded.
      machine.truncate(trace);
    }
    try {
      save();
    } catch (IOException e) {
      // The next save catches up.
    }
  }

  /** Writes the quota file if anything changed, then deletes the traces that it counts as gone. */
  synchronized void save() throws IOException {
    write();
    deleteRemoved(used);
  }

  private void evict(File trace) throws IOException {
    if (used.removed.add(trace.getName())) {
      long runs = TraceFolder.runsIn(trace);
      lose(Loss.SPOOL_FULL, runs);
      try {
        write();
      } catch (IOException e) {
        used.removed.remove(trace.getName());
        lose(Loss.SPOOL_FULL, -runs);
        throw e;
      }
    }
    save();
  }

  private void write() throws IOException {
    if (unsaved) {
      File partial = new File(file + ".partial");
      machine.write(partial, used.encode());
      machine.rename(partial, file);
      unsaved = false;
    }
  }

  private void deleteRemoved(Quotas quotas) throws IOException {
    for (String name : quotas.removed) {
      machine.delete(traces.named(name));
    }
    quotas.removed.clear();
  }

  private void requireOpen() throws IOException {
    if (!isOpen()) {
      throw new IOException("closed");
    }
  }

  private void changed() {
    unsaved = true;
    published = used.account.copy();
    hasReport = !reports.isEmpty();
  }

  /** Without a file, no quota is used. A damaged file counts as using the whole daily limit. */
  private Quotas read() {
    if (!file.exists()) {
      return new Quotas(machine);
    }
    try (RandomAccessFile in = new RandomAccessFile(file, "r")) {
      byte[] bytes = new byte[(int) Math.min(in.length(), LARGEST_FILE)];
      in.readFully(bytes);
      return new Quotas(machine, bytes);
    } catch (IOException e) {
      Quotas spent = new Quotas(machine);
      spent.day.unlisted[RUNS] = Long.MAX_VALUE;
      return spent;
    }
  }

  private static String hash(String text) {
    return UUID.nameUUIDFromBytes(text.getBytes(StandardCharsets.UTF_8)).toString();
  }
}
