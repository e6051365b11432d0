package dev.etprof.internal.spool;

import dev.etprof.internal.Machine;
import dev.etprof.spool.RetryLaterException;
import dev.etprof.spool.SpoolStatus;
import dev.etprof.spool.Uploader;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.zip.GZIPOutputStream;

/** A folder of traces of bounded size, and the thread that uploads them. Thread-safe. */
public final class Outbox {
  private static final long FIRST_RETRY_MILLIS = 2000;
  private static final long LONGEST_RETRY_MILLIS = TimeUnit.MINUTES.toMillis(30);
  private static final long LONGEST_ASKED_MILLIS = TimeUnit.DAYS.toMillis(1);

  /** Is told of each change to the folder, so that its counts stay right after a kill. */
  public interface Accounting {
    /** A trace is about to appear. */
    void charge(long runs, long bytes) throws IOException;

    /** It did not, whether or not {@link #charge} threw. */
    void refund(long runs, long bytes);

    /** Deletes a trace that was uploaded, or else evicted. */
    void remove(File trace, boolean uploaded) throws IOException;
  }

  private final TraceFolder folder;
  private final long maxBytes;
  private final Uploader uploader;
  private final Accounting accounting;
  private final ScheduledExecutorService uploads;
  private final SpoolCounts counts = new SpoolCounts();
  private volatile boolean closed;

  // Held while the folder changes, and so never by status() or close().
  private final Object disk = new Object();
  private File uploading;
  private boolean uploadScheduled;

  // Only the upload thread touches these.
  private boolean delivered;
  private int failuresRunning;

  /** Touches no file. */
  public Outbox(
      Machine machine,
      TraceFolder folder,
      long maxBytes,
      Uploader uploader,
      Accounting accounting) {
    this.folder = folder;
    this.maxBytes = maxBytes;
    this.uploader = Objects.requireNonNull(uploader, "uploader");
    this.accounting = accounting;
    uploads = machine.executor("etprof-upload");
  }

  public static byte[] gzip(byte[] trace) throws IOException {
    ByteArrayOutputStream gzipped = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(gzipped, 16 << 10)) {
      out.write(trace);
    }
    return gzipped.toByteArray();
  }

  /** Uploads what is in the folder, unless that is under way or waits for its next try. */
  public void start() {
    synchronized (disk) {
      if (!uploadScheduled) {
        scheduleUpload(0);
      }
    }
  }

  /** Starts no more uploads. */
  public void close() {
    closed = true;
  }

  public long largestTrace() {
    return maxBytes - maxBytes % TraceFolder.BLOCK_BYTES;
  }

  /** Returns once the trace is safe on disk. {@code runs} are those that a request accounts for. */
  public void store(byte[] gzipped, long runs) throws IOException {
    synchronized (disk) {
      makeRoom(TraceFolder.diskBytes(gzipped.length));
      folder.write(gzipped, runs, accounting);
      start();
    }
  }

  public void countLoss(String reason) {
    synchronized (counts) {
      counts.lost++;
      counts.lastError = reason;
    }
  }

  public void report(String error) {
    synchronized (counts) {
      counts.lastError = error;
    }
  }

  public SpoolStatus status() {
    int waiting = folder.oldestFirst().size();
    synchronized (counts) {
      return new SpoolStatus(counts, waiting);
    }
  }

  private void makeRoom(long needed) throws IOException {
    List<File> evictable = folder.oldestFirst();
    long free = maxBytes;
    if (evictable.remove(uploading)) {
      free -= TraceFolder.diskBytes(uploading.length());
    }
    if (needed > free) {
      throw new IOException(needed + " bytes do not fit in a spool of " + maxBytes);
    }
    for (File trace : evictable) {
      free -= TraceFolder.diskBytes(trace.length());
    }
    for (int i = 0; free < needed && i < evictable.size(); i++) {
      File oldest = evictable.get(i);
      free += TraceFolder.diskBytes(oldest.length());
      accounting.remove(oldest, false);
      synchronized (counts) {
        counts.evicted++;
      }
    }
  }

  private void scheduleUpload(long delayMillis) {
    uploadScheduled = true;
    uploads.schedule(
        new Runnable() {
          @Override
          public void run() {
            uploadOne();
          }
        },
        delayMillis,
        TimeUnit.MILLISECONDS);
  }

  private void uploadOne() {
    File trace = choose();
    if (trace == null) {
      return;
    }
    Throwable failure = null;
    try {
      // One that the server has, but that could not be removed, is not sent again.
      if (!delivered) {
        uploader.upload(trace);
        delivered = true;
      }
      synchronized (disk) {
        remove(trace);
      }
      delivered = false;
    } catch (Throwable e) { // the app's code: whatever it throws, the trace is kept
      failure = e;
      synchronized (counts) {
        counts.failedUploads++;
        counts.lastError = "upload failed: " + e;
      }
    }
    failuresRunning = failure == null ? 0 : failuresRunning + 1;
    synchronized (disk) {
      uploading = delivered ? trace : null;
      scheduleUpload(failure == null ? 0 : retryMillis(failure));
    }
  }

  private File choose() {
    synchronized (disk) {
      List<File> traces = folder.oldestFirst();
      if (closed || (traces.isEmpty() && !delivered)) {
        uploadScheduled = false;
        return null;
      }
      // Move on after a failure, so that a trace which is always refused blocks no other.
      uploading = delivered ? uploading : traces.get(failuresRunning % traces.size());
      return uploading;
    }
  }

  /** Counts first, so that whoever finds the folder empty finds the upload counted. */
  private void remove(File trace) throws IOException {
    countUploaded(1);
    try {
      accounting.remove(trace, true);
    } catch (Throwable e) {
      countUploaded(-1);
      throw e;
    }
  }

  private void countUploaded(int traces) {
    synchronized (counts) {
      counts.uploaded += traces;
    }
  }

  /** Doubles, and is partly random so that a fleet does not come back all at once. */
  private long retryMillis(Throwable failure) {
    double full =
        Math.min(FIRST_RETRY_MILLIS * Math.pow(2, failuresRunning - 1), LONGEST_RETRY_MILLIS);
    long delay = (long) (full * (1 + Math.random()) / 2);
    if (failure instanceof RetryLaterException) {
      delay += Math.min(((RetryLaterException) failure).getDelayMillis(), LONGEST_ASKED_MILLIS);
    }
    return delay;
  }
}
