package dev.etprof.internal;

import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;

/** The threads that work beside the app. */
public final class Background implements ThreadFactory {
  private final String name;

  private Background(String name) {
    this.name = name;
  }

  /**
   * Runs tasks in order on one thread, which exists only while there is work, so it needs no
   * shutdown. What a task throws stays in its future and never reaches the app.
   */
  public static ScheduledExecutorService executor(String threadName) {
    ScheduledThreadPoolExecutor executor =
        new ScheduledThreadPoolExecutor(1, new Background(threadName));
    executor.setKeepAliveTime(1, TimeUnit.MINUTES);
    executor.allowCoreThreadTimeOut(true);
    executor.setRemoveOnCancelPolicy(true);
    return executor;
  }

  /** Runs the work on a thread of its own. The work must not throw. */
  public static void start(String threadName, Runnable work) {
    new Background(threadName).newThread(work).start();
  }

  @Override
  public Thread newThread(Runnable work) {
    Thread thread = new Thread(work, name);
    thread.setDaemon(true);
    thread.setPriority(Thread.NORM_PRIORITY - 1); // Android's background priority
    return thread;
  }
}
