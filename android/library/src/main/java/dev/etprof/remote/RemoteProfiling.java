package dev.etprof.remote;

import dev.etprof.internal.Background;
import dev.etprof.spool.Spool;
import dev.etprof.spool.Uploader;
import java.io.Closeable;
import java.io.File;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * Profiles as a server asks, within the app's limits, and uploads the traces.
 *
 * <p>Keep one for the life of the process. Any thread may call any method. The work is done in
 * order on a background thread, never in an inference, and its failures show in {@link #status}
 * instead of being thrown. A capture that the app started is never replaced or read.
 */
public final class RemoteProfiling implements Closeable {
  private final ScheduledExecutorService worker = Background.executor("etprof-remote");
  private final Spool spool;
  private final Policy policy;

  private Future<?> lastOrder;
  private boolean closed;
  private Future<?> timer; // only the worker touches it

  /** As the other constructor, with the default limits. */
  public RemoteProfiling(File folder, Uploader uploader) {
    this(folder, uploader, new Limits());
  }

  /**
   * Starts to upload what an earlier launch left. Records nothing until {@link #apply}.
   *
   * @param folder holds the traces and the quotas; private to this process, and not backed up
   */
  public RemoteProfiling(File folder, Uploader uploader, Limits limits) {
    Objects.requireNonNull(folder, "folder");
    spool = new Spool(new File(folder, "traces"), limits.spoolBytes, uploader);
    policy = new Policy(new File(folder, "quotas"), spool, limits);
  }

  /**
   * Reads the values now, on this thread, and follows them from then on. Call it at launch and
   * whenever new values are activated. Values that mean the same as before change nothing.
   */
  public void apply(RemoteValues values) {
    order(new Request(values));
  }

  /** Spools the runs so far ahead of the 30-second timer, as when the app leaves the screen. */
  public void flush() {
    order(null);
  }

  /**
   * Waits until earlier calls of {@link #apply}, {@link #flush} and {@link #close} have taken
   * effect, though not for uploads. Returns false if the time ran out first.
   */
  public boolean await(long timeout, TimeUnit unit) throws InterruptedException {
    Future<?> order;
    synchronized (this) {
      order = lastOrder;
    }
    try {
      if (order != null) {
        order.get(timeout, unit);
      }
      return true;
    } catch (ExecutionException | TimeoutException e) {
      return false;
    }
  }

  /** Says whether it is recording and why. It lists the spool's folder, but waits for no work. */
  public RemoteStatus status() {
    return policy.status();
  }

  /** Stops recording and uploading for good. The last runs are spooled for the next launch. */
  @Override
  public synchronized void close() {
    spool.close();
    order(new Request("closed by the app"));
    closed = true;
  }

  private synchronized void order(Request request) {
    if (!closed) {
      lastOrder = worker.submit(new Step(request));
    }
  }

  private final class Step implements Runnable {
    private final Request request;

    Step(Request request) {
      this.request = request;
    }

    @Override
    public void run() {
      if (timer != null) {
        timer.cancel(false);
      }
      long delay = policy.step(request, System.currentTimeMillis());
      if (delay != Policy.NEVER) {
        timer = worker.schedule(new Step(null), delay, TimeUnit.MILLISECONDS);
      }
    }
  }
}
