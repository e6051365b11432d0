package dev.etprof.internal.remote;

import dev.etprof.internal.Machine;
import dev.etprof.internal.spool.Outbox;
import dev.etprof.internal.spool.TraceFolder;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.util.UUID;
import java.util.concurrent.TimeUnit;

/**
 * What the request and the day have used, and what became of each run, kept across launches. Only
 * one ledger at a time, in any process, has a folder open.
 *
 * <p>It is right after a kill at any moment. A trace is charged before it appears, and counted as
 * gone before it is deleted. So at the next launch, the runs that are neither counted as gone nor
 * in the spool are those that died in memory.
 */
final class Ledger implements Outbox.Accounting {
  private static final long DAY_MILLIS = TimeUnit.DAYS.toMillis(1);
  private static final int LARGEST_FILE = 4096;

  private final Machine machine;
  private final File folder;
  private final File file;
  private final TraceFolder traces;

  private Closeable lock;
  private Quotas used;
  private boolean unsaved;
  private volatile Account published = new Account();

  Ledger(Machine machine, File folder, TraceFolder traces) {
    this.machine = machine;
    this.folder = folder;
    this.traces = traces;
    file = new File(folder, "quotas");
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
    long died = stored.account.waiting() - traces.runs();
    if (died > 0) {
      stored.account.lost[Loss.APP_ENDED.ordinal()] += died;
    } else {
      stored.account.recorded -= died; // the spool is older than the file
    }
    used = stored;
    changed();
    return true;
  }

  /** Leaves the folder to the next ledger. */
  synchronized void close() throws IOException {
    try (Closeable held = lock) {
      if (held != null && isOpen()) {
        save();
      }
    } finally {
      lock = null;
      used = null;
    }
  }

  /** Any thread may ask, and waits for no write. */
  Account account() {
    return published;
  }

  /** Returns the steady time, and opens a new day if one is due. */
  synchronized long now() {
    used.clock.advance(machine);
    if (used.clock.now - used.dayStart >= DAY_MILLIS) {
      used.dayStart = used.clock.now;
      used.dayRuns = used.dayBytes = 0;
      changed();
    }
    return used.clock.now;
  }

  /** A request that it has not seen lately starts with nothing used. */
  synchronized void follow(Request request) {
    byte[] identity = request.identity().getBytes(StandardCharsets.UTF_8);
    String hash = UUID.nameUUIDFromBytes(identity).toString();
    if (!hash.equals(used.current.request)) {
      used.follow(hash);
      changed();
    }
  }

  /** Returns what the request that is followed has left. */
  synchronized Allowance allowance(Request request, Caps caps) {
    long duration = Math.min(request.durationMillis, caps.durationMillis);
    return new Allowance(
        duration - (used.clock.now - used.current.start),
        request.maxRuns - used.current.runs,
        request.maxBytes - used.current.bytes,
        caps.runsPerDay - used.dayRuns,
        caps.bytesPerDay - used.dayBytes);
  }

  /** Ends whichever quota of bytes is the tighter, when what it has left holds no more runs. */
  synchronized void useUpBytes(Request request, Caps caps) {
    Allowance left = allowance(request, caps);
    if (left.requestBytes <= left.dayBytes) {
      used.current.bytes = request.maxBytes;
    } else {
      used.dayBytes = caps.bytesPerDay;
    }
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

  @Override
  public synchronized void charge(long runs, long bytes) throws IOException {
    add(runs, bytes);
    save();
  }

  @Override
  public synchronized void refund(long runs, long bytes) {
    add(-runs, -bytes);
  }

  @Override
  public synchronized void remove(File trace, boolean uploaded) throws IOException {
    if (!isOpen()) {
      throw new IOException("closed");
    }
    deleteRemoved(used);
    String previous = used.removed;
    if (!previous.equals(trace.getName())) {
      long runs = TraceFolder.runsIn(trace);
      countAsGone(trace.getName(), uploaded, runs);
      try {
        save();
      } catch (IOException e) {
        countAsGone(previous, uploaded, -runs);
        throw e;
      }
      deleteRemoved(used);
    }
  }

  /** Does nothing if nothing changed. */
  synchronized void save() throws IOException {
    if (unsaved) {
      File partial = new File(file + ".partial");
      machine.write(partial, used.encode());
      machine.rename(partial, file);
      unsaved = false;
    }
  }

  private void add(long runs, long bytes) {
    used.current.runs += runs;
    used.dayRuns += runs;
    used.current.bytes += bytes;
    used.dayBytes += bytes;
    changed();
  }

  private void countAsGone(String name, boolean uploaded, long runs) {
    used.removed = name;
    if (uploaded) {
      used.account.uploaded += runs;
      changed();
    } else {
      lose(Loss.SPOOL_FULL, runs);
    }
  }

  private void deleteRemoved(Quotas quotas) throws IOException {
    if (!quotas.removed.isEmpty()) {
      machine.delete(traces.named(quotas.removed));
    }
  }

  private void changed() {
    unsaved = true;
    published = used.account.copy();
  }

  /** A missing file has used nothing. One that cannot be read has used up the day. */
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
      spent.dayRuns = Long.MAX_VALUE;
      return spent;
    }
  }
}
