package dev.etprof.firebase;

import android.content.ComponentCallbacks2;
import android.content.Context;
import android.content.pm.PackageManager;
import android.content.res.Configuration;
import dev.etprof.internal.Background;
import dev.etprof.remote.Limits;
import dev.etprof.remote.RemoteProfiling;
import dev.etprof.spool.Uploader;
import java.io.File;
import org.pytorch.executorch.ETDump;

/**
 * Steers profiling from the app's default Firebase Remote Config.
 *
 * <p>It fetches and activates at launch and every 12 hours, and activates real-time updates that
 * touch our keys. Firebase activates all values together, so the app's own change then too.
 */
public final class FirebaseProfiling {
  private static RemoteProfiling started;

  private FirebaseProfiling() {}

  /** As the other {@code start}, with the default limits. */
  public static RemoteProfiling start(Context context, Uploader uploader) {
    return start(context, uploader, new Limits());
  }

  /**
   * Call it in {@code Application.onCreate}, in the one process that runs the models. It waits for
   * no network. Later calls return the first one's result, also once that is closed.
   *
   * @return for {@code status()} and {@code close()}; off, with the reason, if Firebase is not set
   *     up
   */
  public static synchronized RemoteProfiling start(
      Context context, Uploader uploader, Limits limits) {
    if (started == null) {
      label(context);
      File folder = new File(context.getNoBackupFilesDir(), "etprof");
      started = new RemoteProfiling(folder, uploader, limits);
      // From Android 13 on, callbacks that are registered with an activity end with it.
      Context app = context.getApplicationContext();
      (app == null ? context : app).registerComponentCallbacks(new FlushWhenHidden(started));
      new ConfigFollower(started, Background.executor("etprof-firebase")).start();
    }
    return started;
  }

  private static void label(Context context) {
    String app = context.getPackageName();
    ETDump.setLabel("app", app);
    try {
      String version = context.getPackageManager().getPackageInfo(app, 0).versionName;
      ETDump.setLabel("app_version", version);
    } catch (PackageManager.NameNotFoundException | RuntimeException e) {
      // The traces go without a version.
    }
  }

  /** An app that has left the screen may be frozen or killed before the next timer. */
  private static final class FlushWhenHidden implements ComponentCallbacks2 {
    private final RemoteProfiling profiling;

    FlushWhenHidden(RemoteProfiling profiling) {
      this.profiling = profiling;
    }

    @Override
    public void onTrimMemory(int level) {
      profiling.flush();
    }

    @Override
    public void onLowMemory() {
      profiling.flush();
    }

    @Override
    public void onConfigurationChanged(Configuration configuration) {}
  }
}
