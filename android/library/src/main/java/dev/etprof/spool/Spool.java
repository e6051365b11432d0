package dev.etprof.spool;

import dev.etprof.internal.Background;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.zip.GZIPOutputStream;

/**
 * Keeps gzipped traces in a folder of bounded size until the app's uploader has sent them.
 *
 * <p>A trace in the folder survives the death of the app. It is deleted only after its upload
 * succeeds or, counted, to make room for a newer one. Any thread may call any method. Give a folder
 * to one spool at a time, in one process.
 */
public final class Spool implements Closeable {
  private static final long FIRST_RETRY_MILLIS = 2000;
  private static final long LONGEST_RETRY_MILLIS = TimeUnit.MINUTES.toMillis(30);
  private static final long MAX_QUEUED_BYTES = 32 << 20;

  private final TraceFolder folder;
  private final long maxBytes;
  private final Uploader uploader;
  private final ScheduledExecutorService uploads;
  private final ScheduledExecutorService writes = Background.executor("etprof-spool");
  private final AtomicLong queuedBytes = new AtomicLong();

  // Held while the folder changes, and so never by add() or close().
  private final Object disk = new Object();
  private File uploading;
  private boolean uploadScheduled;

  private final SpoolStatus counts = new SpoolStatus();
  private volatile boolean closed;
  private int failuresRunning;

  /**
   * Starts to upload what an earlier launch left. Touches no file on the calling thread.
   *
   * @param maxBytes the most that the traces may take on disk, in whole blocks of 4 KiB
   * @throws IllegalArgumentException if that is less than one block
   */
  public Spool(File folder, long maxBytes, Uploader uploader) {
    this(folder, maxBytes, uploader, Background.executor("etprof-upload"));
  }

  Spool(File folder, long maxBytes, Uploader uploader, ScheduledExecutorService uploads) {
    if (maxBytes < TraceFolder.diskBytes(1)) {
      throw new IllegalArgumentException("maxBytes must be 4096 or more, not " + maxBytes);
    }
    this.folder = new TraceFolder(Objects.requireNonNull(folder, "folder"));
    this.maxBytes = maxBytes;
    this.uploader = Objects.requireNonNull(uploader, "uploader");
    this.uploads = uploads;
    scheduleUpload(0);
  }

  /**
   * Returns at once, and stores the trace on a background thread. Failures show in {@link #status}.
   *
   * @param trace what {@code ETDump.getETDumpData()} gave; null is ignored. Do not change it
   *     afterwards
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
      byte[] gzipped = gzip(trace);
      if (gzipped.length > maxGzippedBytes) {
        throw new IOException(gzipped.length + " bytes are over the quota");
      }
      synchronized (disk) {
        makeRoom(TraceFolder.diskBytes(gzipped.length));
        folder.write(gzipped);
        if (!uploadScheduled) {
          scheduleUpload(0);
        }
      }
      return gzipped.length;
    } catch (IOException | RuntimeException | OutOfMemoryError e) {
      lose(e.toString());
      return 0;
    }
  }

  /** Returns the counts. It lists the folder, but waits for no write or upload. */
  public SpoolStatus status() {
    SpoolStatus status;
    synchronized (counts) {
      status = new SpoolStatus(counts);
    }
    status.waiting = folder.oldestFirst().size();
    return status;
  }

  /** Starts no more uploads. Traces are still stored, and wait for the folder's next spool. */
  @Override
  public void close() {
    closed = true;
  }

  private static byte[] gzip(byte[] trace) throws IOException {
    ByteArrayOutputStream gzipped = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(gzipped, 16 << 10)) {
      out.write(trace);
    }
    return gzipped.toByteArray();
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
    for (int i = 0; free < needed; i++) {
      File oldest = evictable.get(i);
      free += TraceFolder.diskBytes(oldest.length());
      if (!oldest.delete()) {
        throw new IOException("cannot delete " + oldest);
      }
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
    File trace;
    synchronized (disk) {
      List<File> traces = folder.oldestFirst();
      if (closed || traces.isEmpty()) {
        uploadScheduled = false;
        return;
      }
      // Move on after a failure, so that a trace which is always refused blocks no other.
      trace = uploading = traces.get(failuresRunning % traces.size());
    }
    Throwable failure = null;
    try {
      uploader.upload(trace);
    } catch (Throwable e) { // the app's code: whatever it throws, the trace is kept
      failure = e;
    }
    synchronized (disk) {
      uploading = null;
      finishUpload(trace, failure);
      scheduleUpload(retryMillis(failuresRunning));
    }
  }

  private void finishUpload(File trace, Throwable failure) {
    if (failure == null && !trace.delete() && trace.exists()) {
      failure = new IOException("cannot delete " + trace);
    }
    failuresRunning = failure == null ? 0 : failuresRunning + 1;
    synchronized (counts) {
      if (failure == null) {
        counts.uploaded++;
      } else {
        counts.failedUploads++;
        counts.lastError = "upload failed: " + failure;
      }
    }
  }

  /** Doubles, and is partly random so that a fleet does not come back all at once. */
  private static long retryMillis(int failures) {
    if (failures == 0) {
      return 0;
    }
    double full = Math.min(FIRST_RETRY_MILLIS * Math.pow(2, failures - 1), LONGEST_RETRY_MILLIS);
    return (long) (full * (1 + Math.random()) / 2);
  }

  private void lose(String reason) {
    synchronized (counts) {
      counts.lost++;
      counts.lastError = "a trace was not stored: " + reason;
    }
  }
}
