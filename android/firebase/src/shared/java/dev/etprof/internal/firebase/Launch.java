package dev.etprof.internal.firebase;

import android.content.ComponentCallbacks2;
import android.content.Context;
import android.content.pm.PackageManager;
import android.content.res.Configuration;
import dev.etprof.PhoneState;
import dev.etprof.firebase.Fetching;
import dev.etprof.internal.Background;
import dev.etprof.internal.Capture;
import dev.etprof.internal.Platform;
import dev.etprof.internal.remote.Steering;
import java.io.File;

/** Ties remote profiling to an app and its Firebase, for each library's FirebaseProfiling. */
public final class Launch {
  private Launch() {}

  public static File folder(Context context) {
    return new File(context.getNoBackupFilesDir(), "etprof");
  }

  public static void follow(Context context, Steering steering, Fetching fetching) {
    label(context, steering.capture);
    PhoneState.follow(context);
    // From Android 13 on, callbacks that are registered with an activity end with it.
    Context app = context.getApplicationContext();
    (app == null ? context : app).registerComponentCallbacks(new FlushWhenHidden(steering));
    boolean listens = listens(fetching, Releases.installed(), Platform.apiLevel());
    new ConfigFollower(steering, Background.executor("etprof-firebase"), listens).start();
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

  /** An app that has left the screen may be frozen or killed before the next timer. */
  private static final class FlushWhenHidden implements ComponentCallbacks2 {
    private final Steering steering;

    FlushWhenHidden(Steering steering) {
      this.steering = steering;
    }

    @Override
    public void onTrimMemory(int level) {
      steering.flush();
    }

    @Override
    public void onLowMemory() {
      steering.flush();
    }

    @Override
    public void onConfigurationChanged(Configuration configuration) {}
  }
}
