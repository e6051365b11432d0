package dev.etprof.spool;

import dev.etprof.internal.Machine;
import dev.etprof.internal.Settings;
import dev.etprof.internal.spool.Outbox;
import dev.etprof.internal.spool.TraceFolder;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Keeps gzipped traces in a folder of bounded size until the app's uploader has sent them.
 *
 * <p>A trace in the folder survives the death of the app. It is deleted only after its upload
 * succeeds or, counted, to make room for a newer one. Any thread may call any method. Two spools
 * that share a folder damage nothing, but both may upload a trace.
 */
public final class Spool implements Closeable {
  private static final long MAX_QUEUED_BYTES = 32 << 20;

  private final Outbox outbox;
  private final ScheduledExecutorService writes;
  final AtomicLong queuedBytes = new AtomicLong();

  /**
   * Starts to upload what an earlier launch left. Touches no file on the calling thread.
   *
   * @param maxBytes the most that the traces may take on disk, in whole blocks of 4 KiB
   * @throws IllegalArgumentException if that is less than one block
   */
  public Spool(File folder, long maxBytes, Uploader uploader) {
    this(folder, maxBytes, uploader, new Machine());
  }

  Spool(File folder, long maxBytes, Uploader uploader, Machine machine) {
    Settings.atLeast(TraceFolder.BLOCK_BYTES, "maxBytes", maxBytes);
    TraceFolder traces = new TraceFolder(machine, Objects.requireNonNull(folder, "folder"));
    outbox = new Outbox(machine, traces, maxBytes, uploader, new NoQuotas(machine));
    writes = machine.executor("etprof-spool");
    outbox.start();
  }

  /**
   * Returns at once, and stores the trace on a background thread. Failures show in {@link #status}.
   *
   * @param trace what {@code ETDump.getETDumpData()} or {@code Monitor.getData()} gave; null is
   *     ignored. Do not change it afterwards
   */
  public void add(final byte[] trace) {
    if (trace == null) {
      return;
    }
    if (queuedBytes.getAndAdd(trace.length) > MAX_QUEUED_BYTES) {
      queuedBytes.addAndGet(-trace.length);
      lose("traces arrive faster than they can be written");
      return;
    }
    writes.execute(
        new Runnable() {
          @Override
          public void run() {
            store(trace, Long.MAX_VALUE);
            queuedBytes.addAndGet(-trace.length);
          }
        });
  }

  /**
   * Stores the trace on the calling thread, which should not be one that runs inferences.
   *
   * @param maxGzippedBytes a trace that is larger once gzipped is counted as lost
   * @return its gzipped size once it is safe on disk, or 0 with the reason in {@link #status}
   */
  public long store(byte[] trace, long maxGzippedBytes) {
    try {
      byte[] gzipped = Outbox.gzip(trace);
      if (gzipped.length > maxGzippedBytes) {
        throw new IOException(gzipped.length + " bytes are over the quota");
      }
      outbox.store(gzipped, 0, null);
      return gzipped.length;
    } catch (IOException | RuntimeException | OutOfMemoryError e) {
      lose(e.toString());
      return 0;
    }
  }

  /**
   * Ends the wait after a failed upload, as when the network is back. A wait that the server asked
   * for goes on.
   */
  public void flush() {
    outbox.retryNow();
  }

  /** Returns the counts. It lists the folder, but waits for no write or upload. */
  public SpoolStatus status() {
    return outbox.status();
  }

  /** Starts no more uploads. Traces are still stored, and wait for the folder's next spool. */
  @Override
  public void close() {
    outbox.close();
  }

  private void lose(String reason) {
    outbox.countLoss("a trace was not stored: " + reason);
  }

  private static final class NoQuotas implements Outbox.Accounting {
    private final Machine machine;

    NoQuotas(Machine machine) {
      this.machine = machine;
    }

    @Override
    public boolean hasReport() {
      return false;
    }

    @Override
    public File writeReport() {
      return null;
    }

    @Override
    public void remove(File trace, boolean uploaded) throws IOException {
      machine.delete(trace);
    }
  }
}
