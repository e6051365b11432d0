package dev.etprof.spool;

import android.app.job.JobInfo;
import android.app.job.JobParameters;
import android.app.job.JobScheduler;
import android.app.job.JobService;
import android.content.ComponentName;
import android.content.Context;
import android.content.pm.PackageManager;

/**
 * Uploads traces as a job of Android's JobScheduler, so that they are sent after the app has left
 * the screen or ended. An app opts in by wrapping its uploader with {@link #schedule}, and by
 * declaring the service and the permission ACCESS_NETWORK_STATE in its manifest:
 *
 * <pre>{@code
 * <service
 *     android:name="dev.etprof.spool.UploadService"
 *     android:permission="android.permission.BIND_JOB_SERVICE" />
 * }</pre>
 *
 * <p>If the app holds RECEIVE_BOOT_COMPLETED, the job also outlives a restart of the phone.
 */
public final class UploadService extends JobService {
  /** The job's id, which none of the app's own jobs may have. */
  public static final int JOB_ID = 0x65747066;

  private static final Object LOCK = new Object();

  // LOCK guards these.
  private static ScheduledUploader uploads;
  private static Thread running;
  private static boolean isAskedForAgain;
  private static boolean hasRun;

  /** Called by Android. */
  public UploadService() {}

  /** As the other method, for unmetered networks only. */
  public static Uploader schedule(Context context, Uploader uploader) {
    return schedule(context, uploader, JobInfo.NETWORK_TYPE_UNMETERED);
  }

  /**
   * Returns an uploader that sends traces only while this job runs. Call it once, in {@code
   * Application.onCreate}, and give the result to {@code FirebaseProfiling.start}, a {@code
   * RemoteProfiling} or a {@link Spool}.
   *
   * @param networkType one of JobInfo's NETWORK_TYPE constants
   */
  public static Uploader schedule(Context context, Uploader uploader, final int networkType) {
    final Context app = context.getApplicationContext();
    Runnable askForJob =
        new Runnable() {
          @Override
          public void run() {
            askForJob(app, networkType);
          }
        };
    synchronized (LOCK) {
      uploads = new ScheduledUploader(uploader, askForJob);
      return uploads;
    }
  }

  static void askForJob(Context app, int networkType) {
    JobScheduler scheduler = (JobScheduler) app.getSystemService(Context.JOB_SCHEDULER_SERVICE);
    boolean mayBeStarting;
    synchronized (LOCK) {
      if (running != null) {
        isAskedForAgain = true; // Scheduling a job that is running would stop it.
        return;
      }
      mayBeStarting = !hasRun;
    }
    for (JobInfo job : scheduler.getAllPendingJobs()) {
      // An earlier launch asked for it, and Android may have started this process to run it.
      if (mayBeStarting && job.getId() == JOB_ID && job.getNetworkType() == networkType) {
        return;
      }
    }
    int mayPersist = app.checkSelfPermission("android.permission.RECEIVE_BOOT_COMPLETED");
    JobInfo job =
        new JobInfo.Builder(JOB_ID, new ComponentName(app, UploadService.class))
            .setRequiredNetworkType(networkType)
            .setPersisted(mayPersist == PackageManager.PERMISSION_GRANTED)
            .build();
    if (scheduler.schedule(job) != JobScheduler.RESULT_SUCCESS) {
      throw new IllegalStateException("JobScheduler refused the job");
    }
  }

  @Override
  public boolean onStartJob(final JobParameters job) {
    synchronized (LOCK) {
      final ScheduledUploader uploader = uploads;
      if (uploader == null) {
        return false; // The app no longer opts in.
      }
      hasRun = true;
      isAskedForAgain = false;
      running =
          new Thread("etprof-upload-job") {
            @Override
            public void run() {
              finish(job, uploader.uploadWaiting());
            }
          };
      running.start();
      return true;
    }
  }

  void finish(JobParameters job, boolean isDone) {
    synchronized (LOCK) {
      if (running == Thread.currentThread()) {
        running = null;
        jobFinished(job, !isDone || isAskedForAgain);
      }
    }
  }

  /** Android stops the job when its network is gone or its time is up, and later runs it again. */
  @Override
  public boolean onStopJob(JobParameters job) {
    synchronized (LOCK) {
      if (running != null) {
        running.interrupt();
        running = null;
      }
      return true;
    }
  }
}
