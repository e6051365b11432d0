package dev.etprof.internal.remote;

import dev.etprof.internal.Background;
import dev.etprof.internal.Capture;
import dev.etprof.internal.Machine;
import dev.etprof.remote.RemoteStatus;
import dev.etprof.remote.RemoteValues;
import dev.etprof.spool.Uploader;
import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Runs the policy in the background, for each library's {@code RemoteProfiling}. */
public final class Steering {
  // All instances share a thread, so a closed one unlocks its folder before the next one opens it.
  static final ScheduledExecutorService WORKER = Background.executor("etprof-remote");

  private enum Order {
    TICK,
    FLUSH,
    APPLY,
    CLOSE
  }

  public final Capture capture;
  final Policy policy;
  private final List<Runnable> closeActions = new ArrayList<>();

  private Future<?> lastOrder;
  private boolean closed;
  Future<?> timer; // only the worker touches it

  public Steering(Capture capture, File folder, Uploader uploader, Caps caps) {
    this.capture = capture;
    Objects.requireNonNull(folder, "folder");
    policy = new Policy(new Machine(), capture, folder, uploader, caps);
    order(Order.TICK, null);
    policy.outbox.beforeJob =
        new Callable<Boolean>() {
          @Override
          public Boolean call() throws InterruptedException {
            flush();
            return await(1, TimeUnit.MINUTES);
          }
        };
  }

  public void apply(RemoteValues values) {
    order(Order.APPLY, new Request(values));
  }

  public void flush() {
    order(Order.FLUSH, null);
  }

  public boolean await(long timeout, TimeUnit unit) throws InterruptedException {
    Future<?> order;
    synchronized (this) {
      order = lastOrder;
    }
    try {
      order.get(timeout, unit);
      return true;
    } catch (ExecutionException | TimeoutException e) {
      return false;
    }
  }

  public RemoteStatus status() {
    return policy.status();
  }

  /** The action runs on the thread that closes, and must be quick. */
  public synchronized void onClose(Runnable action) {
    closeActions.add(action);
  }

  public synchronized void close() {
    policy.stopUploads();
    order(Order.CLOSE, null);
    closed = true;
    while (!closeActions.isEmpty()) {
      closeActions.remove(0).run();
    }
  }

  private synchronized void order(Order order, Request request) {
    if (!closed) {
      lastOrder = WORKER.submit(new Step(order, request));
    }
  }

  private final class Step implements Runnable {
    private final Order order;
    private final Request request;

    Step(Order order, Request request) {
      this.order = order;
      this.request = request;
    }

    @Override
    public void run() {
      if (timer != null) {
        timer.cancel(false);
      }
      long delay = Policy.NEVER;
      if (order == Order.CLOSE) {
        policy.close();
      } else if (order == Order.APPLY) {
        delay = policy.apply(request);
      } else {
        delay = order == Order.FLUSH ? policy.flush() : policy.tick();
      }
      if (delay != Policy.NEVER) {
        timer = WORKER.schedule(new Step(Order.TICK, null), delay, TimeUnit.MILLISECONDS);
      }
    }
  }
}
