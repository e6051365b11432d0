package dev.etprof.internal.spool;

import dev.etprof.internal.Machine;
import dev.etprof.internal.Platform;
import dev.etprof.spool.RetryLaterException;
import dev.etprof.spool.ScheduledUploader;
import dev.etprof.spool.SpoolStatus;
import dev.etprof.spool.Uploader;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.zip.GZIPOutputStream;

/** A folder of traces of bounded size, and the thread that uploads them. Thread-safe. */
public final class Outbox {
  private static final long FIRST_RETRY_MILLIS = 2000;
  private static final long LONGEST_RETRY_MILLIS = TimeUnit.MINUTES.toMillis(30);
  private static final long LONGEST_ASKED_MILLIS = TimeUnit.DAYS.toMillis(1);

  /** Keeps the counts of what leaves the folder, and may have reports of its own to upload. */
  public interface Accounting {
    /** Deletes a trace or a report that was uploaded, or else a trace that is evicted. */
    void remove(File trace, boolean uploaded) throws IOException;

    /** Must not wait for a write. */
    boolean hasReport();

    /** Writes the next report to a file outside the folder. */
    File writeReport() throws IOException;
  }

  final Machine machine;
  private final TraceFolder folder;
  private final long maxBytes;
  private final Uploader uploader;
  private final Accounting accounting;
  final ScheduledExecutorService uploads;
  private final SpoolCounts counts = new SpoolCounts();
  private volatile boolean closed;

  /** Asks the app's job to upload. Null if our own thread does that. */
  final Runnable scheduleJob;

  /** Brings the folder up to date before a job uploads it. May be null. */
  public volatile Callable<?> beforeJob;

  // Held while the folder changes, and so never by status() or close().
  final Object disk = new Object();
  private File uploading;
  private boolean started;
  boolean uploadScheduled;

  // Guards the back-off after a failed upload. It is held only briefly.
  final Object backOff = new Object();
  Attempt delayed;
  boolean retryAtOnce;
  long notBeforeUptime = Long.MIN_VALUE;

  // Held during an upload.
  private final Object network = new Object();
  private volatile boolean delivered;
  private int failuresRunning;

  /** Touches no file. */
  public Outbox(
      Machine machine,
      TraceFolder folder,
      long maxBytes,
      Uploader uploader,
      Accounting accounting) {
    this.machine = machine;
    this.folder = folder;
    this.maxBytes = maxBytes;
    this.uploader = Objects.requireNonNull(uploader, "uploader");
    this.accounting = accounting;
    uploads = machine.executor("etprof-upload");
    boolean hasJob = uploader instanceof ScheduledUploader;
    scheduleJob = hasJob ? ((ScheduledUploader) uploader).serve(this) : null;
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
      started = true;
      if (!uploadScheduled) {
        uploadScheduled = true;
        new Attempt().schedule(0);
      }
    }
  }

  /** Ends the wait after a failed upload, unless the server asked for it. Any thread may call. */
  public void retryNow() {
    synchronized (backOff) {
      if (delayed == null) {
        retryAtOnce = true; // An upload may be about to fail.
      } else if (machine.uptimeMillis() >= notBeforeUptime) {
        delayed.cancel();
        delayed = null;
        new Attempt().schedule(0);
      }
    }
  }

  /**
   * Uploads on this thread, for the app's job, until each waiting file has been sent or has failed.
   * An interrupt ends it early. Returns whether nothing waits any more.
   */
  public boolean uploadWaiting() {
    try {
      synchronized (disk) {
        uploadScheduled = true; // This job takes what is stored meanwhile, so ask for no other.
      }
      if (beforeJob != null && !closed) {
        beforeJob.call();
      }
      for (int failures = 0; ; ) {
        synchronized (disk) {
          int waiting = countWaiting();
          if (waiting == 0) {
            uploadScheduled = false;
            return true;
          }
          if (!started || failures >= waiting || Thread.currentThread().isInterrupted()) {
            return false;
          }
        }
        synchronized (backOff) {
          if (machine.uptimeMillis() < notBeforeUptime) {
            return false;
          }
        }
        failures = uploadOne() == 0 ? 0 : failures + 1;
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (Exception e) {
      report("upload failed: " + e);
    }
    return false;
  }

  /** Starts no more uploads. */
  public void close() {
    closed = true;
  }

  public long largestTrace() {
    return maxBytes - maxBytes % TraceFolder.BLOCK_BYTES;
  }

  /** Returns once the trace is safe on disk. {@code runs} are those that a request accounts for. */
  public void store(byte[] gzipped, long runs, TraceFolder.Cost cost) throws IOException {
    synchronized (disk) {
      makeRoom(TraceFolder.diskBytes(gzipped.length));
      folder.write(gzipped, runs, cost);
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
    int waiting = countFiles();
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

  /** One upload on our own thread, which schedules the next. */
  private final class Attempt implements Runnable {
    private Future<?> future;
    private boolean cancelled;

    Attempt() {}

    void schedule(long delayMillis) {
      future = uploads.schedule(this, delayMillis, TimeUnit.MILLISECONDS);
    }

    void cancel() {
      cancelled = true;
      if (future != null) {
        future.cancel(false);
      }
    }

    @Override
    public void run() {
      synchronized (backOff) {
        if (cancelled) {
          return;
        }
        delayed = null;
        retryAtOnce = false;
      }
      synchronized (disk) {
        deleteAbandoned();
        uploadScheduled = countWaiting() > 0;
        if (!uploadScheduled) {
          return;
        }
      }
      if (scheduleJob != null) {
        askForJob();
        return;
      }
      long delay = uploadOne();
      synchronized (backOff) {
        Attempt next = new Attempt();
        boolean waits = delay > 0 && !(retryAtOnce && machine.uptimeMillis() >= notBeforeUptime);
        delayed = waits ? next : null;
        next.schedule(waits ? delay : 0);
      }
    }
  }

  void askForJob() {
    try {
      scheduleJob.run();
    } catch (RuntimeException | LinkageError e) {
      Platform.warn("Cannot schedule the upload of traces: " + e);
      report("cannot schedule the upload: " + e);
      synchronized (disk) {
        uploadScheduled = false;
      }
    }
  }

  void deleteAbandoned() {
    try {
      folder.deleteAbandoned();
    } catch (IOException e) {
      report("cannot delete an unfinished trace: " + e);
    }
  }

  int countWaiting() {
    return closed ? 0 : Math.max(countFiles(), delivered ? 1 : 0);
  }

  private int countFiles() {
    return folder.oldestFirst().size() + (accounting.hasReport() ? 1 : 0);
  }

  /** Returns 0, or after a failure the milliseconds to wait before the next try. */
  long uploadOne() {
    synchronized (network) {
      try {
        File trace = choose();
        // A trace that was sent, but could not be deleted, is not sent again.
        if (trace != null && !delivered) {
          uploader.upload(trace);
          delivered = true;
        }
        synchronized (disk) {
          if (trace != null) {
            remove(trace);
          }
          delivered = false;
          uploading = null;
        }
        failuresRunning = 0;
        return 0;
      } catch (Throwable e) { // the app's code: whatever it throws, the trace is kept
        synchronized (counts) {
          counts.failedUploads++;
          counts.lastError = "upload failed: " + e;
        }
        synchronized (disk) {
          uploading = delivered ? uploading : null;
        }
        failuresRunning++;
        return retryMillis(e);
      }
    }
  }

  /** Returns null if nothing waits. */
  private File choose() throws IOException {
    synchronized (disk) {
      if (!delivered) {
        List<File> traces = folder.oldestFirst();
        int files = traces.size() + (accounting.hasReport() ? 1 : 0);
        if (files == 0) {
          return null;
        }
        // Move on after a failure, so that a trace which is always refused blocks no other.
        int next = failuresRunning % files;
        uploading = next < traces.size() ? traces.get(next) : accounting.writeReport();
      }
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

  /** The delay doubles with each failure. It has jitter, so that phones do not retry together. */
  private long retryMillis(Throwable failure) {
    double full =
        Math.min(FIRST_RETRY_MILLIS * Math.pow(2, failuresRunning - 1), LONGEST_RETRY_MILLIS);
    long delay = (long) (full * (1 + Math.random()) / 2);
    if (failure instanceof RetryLaterException) {
      long asked = Math.min(((RetryLaterException) failure).getDelayMillis(), LONGEST_ASKED_MILLIS);
      synchronized (backOff) {
        notBeforeUptime = machine.uptimeMillis() + asked;
      }
      delay += asked;
    }
    return delay;
  }
}
