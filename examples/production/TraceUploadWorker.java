import android.content.Context;
import androidx.work.Constraints;
import androidx.work.ExistingWorkPolicy;
import androidx.work.NetworkType;
import androidx.work.OneTimeWorkRequest;
import androidx.work.WorkManager;
import androidx.work.Worker;
import androidx.work.WorkerParameters;
import dev.etprof.spool.ScheduledUploader;
import dev.etprof.spool.Uploader;

/** Uploads traces through the app's own WorkManager, in place of etprof's UploadService. */
public final class TraceUploadWorker extends Worker {
  private static volatile ScheduledUploader uploads;
  private volatile Thread thread;

  /** Called by WorkManager. */
  public TraceUploadWorker(Context context, WorkerParameters parameters) {
    super(context, parameters);
  }

  /** Call it in Application.onCreate, and give the result to FirebaseProfiling.start. */
  public static Uploader wrap(Context app, Uploader uploader) {
    uploads = new ScheduledUploader(uploader, () -> enqueue(app));
    return uploads;
  }

  private static void enqueue(Context app) {
    Constraints onWifi =
        new Constraints.Builder().setRequiredNetworkType(NetworkType.UNMETERED).build();
    WorkManager.getInstance(app)
        .enqueueUniqueWork(
            "etprof",
            ExistingWorkPolicy.APPEND_OR_REPLACE,
            new OneTimeWorkRequest.Builder(TraceUploadWorker.class).setConstraints(onWifi).build());
  }

  @Override
  public Result doWork() {
    thread = Thread.currentThread();
    boolean done = uploads.uploadWaiting();
    thread = null;
    return done ? Result.success() : Result.retry();
  }

  @Override
  public void onStopped() {
    Thread uploading = thread;
    if (uploading != null) {
      uploading.interrupt(); // The Wi-Fi is gone, so do not go on over mobile data.
    }
  }
}
