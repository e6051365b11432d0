package dev.etprof.internal.firebase;

import android.app.Application;
import android.content.Context;
import android.content.pm.PackageManager;
import dev.etprof.PhoneState;
import dev.etprof.firebase.Fetching;
import dev.etprof.internal.Background;
import dev.etprof.internal.Capture;
import dev.etprof.internal.Machine;
import dev.etprof.internal.Platform;
import dev.etprof.internal.remote.Steering;
import java.io.File;
import java.util.concurrent.ScheduledExecutorService;

/** Ties remote profiling to an app and its Firebase, for each library's FirebaseProfiling. */
public final class Launch {
  /** Where this process keeps its traces and quotas. */
  public final File folder;

  private final Context app;

  /** The main process's. A further process that has set up Firebase itself has one of its own. */
  private final ValuesFile valuesFile;

  /** Whether this is a further process of the app, and has no Firebase to get its values from. */
  private final boolean followsMainProcess;

  public Launch(Context context) {
    this(context, Machine.processName());
  }

  Launch(Context context, String process) {
    // From Android 13 on, callbacks that are registered with an activity end with it.
    Context application = context.getApplicationContext();
    app = application == null ? context : application;
    // Before the folder is opened, since that looks up why the last process ended.
    PhoneState.follow(app);
    File shared = new File(context.getNoBackupFilesDir(), "etprof");
    boolean isFurther =
        process != null
            && process.matches("[\\w.]+[.:][\\w.]+")
            && !process.equals(context.getApplicationInfo().processName);
    File own = isFurther ? new File(shared, "process-" + process.replace(':', '-')) : shared;
    followsMainProcess = isFurther && !ConfigFollower.isFirebaseSetUp();
    valuesFile = new ValuesFile(followsMainProcess ? shared : own);
    // In earlier releases every process used the shared folder. If the main process does not
    // profile, nobody else would upload the traces that wait there.
    boolean inherits =
        !followsMainProcess
            && new File(shared, "quotas").exists()
            && !new ValuesFile(shared).exists();
    folder = inherits ? shared : own;
  }

  public void follow(Steering steering, Fetching fetching) {
    label(app, steering.capture);
    ScheduledExecutorService worker = Background.executor("etprof-firebase");
    ConfigFollower follower = null;
    if (followsMainProcess) {
      valuesFile.follow(steering, worker);
    } else {
      boolean listens = listens(fetching, Releases.installed(), Platform.apiLevel());
      follower = new ConfigFollower(steering, worker, listens, valuesFile);
      follower.start();
    }
    Visibility visibility = new Visibility(steering, follower);
    app.registerComponentCallbacks(visibility);
    if (app instanceof Application) {
      ((Application) app).registerActivityLifecycleCallbacks(visibility);
    }
  }

  static boolean listens(Fetching fetching, String version, int sdk) {
    if (fetching == Fetching.REAL_TIME && Releases.listenerCrashes(version, sdk)) {
      Platform.warn(
          "Real-time updates are off: they crash with firebase-config " + version
              + ". Use 22.1.2 or later.");
      return false;
    }
    return fetching == Fetching.REAL_TIME;
  }

  private static void label(Context context, Capture capture) {
    String app = context.getPackageName();
    capture.setLabel("app", app);
    try {
      String version = context.getPackageManager().getPackageInfo(app, 0).versionName;
      capture.setLabel("app_version", version);
    } catch (PackageManager.NameNotFoundException | RuntimeException e) {
      // The traces go without a version.
    }
  }
}
