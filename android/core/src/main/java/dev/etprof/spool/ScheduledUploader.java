package dev.etprof.spool;

import dev.etprof.internal.spool.Outbox;
import java.io.File;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * Leaves it to a background job to say when traces are uploaded, such as a WorkManager worker that
 * waits for Wi-Fi. A spool or {@code RemoteProfiling} that is given one uploads only during {@link
 * #uploadWaiting}. Create both in {@code Application.onCreate}, so that they exist when Android
 * starts the process for the job. {@code UploadService} is a ready-made job.
 */
public final class ScheduledUploader implements Uploader {
  private final Uploader uploader;
  private final Runnable schedule;
  private final List<Outbox> outboxes = new CopyOnWriteArrayList<>();

  /**
   * Wraps the uploader that sends the files.
   *
   * @param schedule asks the system to run the job. It is called on a background thread when traces
   *     start to wait: at most once a launch until {@link #uploadWaiting} has returned true
   */
  public ScheduledUploader(Uploader uploader, Runnable schedule) {
    this.uploader = Objects.requireNonNull(uploader, "uploader");
    this.schedule = Objects.requireNonNull(schedule, "schedule");
  }

  /**
   * Stores the runs that are still in memory, then uploads all that waits, on the calling thread.
   * Interrupt the thread to end it early. It throws nothing; failures show in {@code status()}.
   *
   * @return false if some traces still wait, in which case the job must ask to be retried
   */
  public boolean uploadWaiting() {
    boolean done = true;
    for (Outbox outbox : outboxes) {
      done &= outbox.uploadWaiting();
    }
    return done;
  }

  @Override
  public void upload(File trace) throws IOException {
    uploader.upload(trace);
  }

  /**
   * Not API: adds a spool to those that the job uploads, and returns how to ask for the job.
   *
   * @hidden
   */
  public Runnable serve(Outbox outbox) {
    outboxes.add(outbox);
    return schedule;
  }
}
