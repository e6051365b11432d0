package dev.etprof.monitor;

import android.content.Context;
import dev.etprof.firebase.Fetching;
import dev.etprof.internal.firebase.Launch;
import dev.etprof.spool.Uploader;

/**
 * Steers the monitor from the app's default Firebase Remote Config, 22.1.2 or later.
 *
 * <p>It fetches and activates at launch, every hour and when the app returns to the screen, and
 * activates real-time updates that touch our keys. Firebase activates all values together, so the
 * app's own change then too.
 */
public final class FirebaseProfiling {
  private static RemoteProfiling started;

  private FirebaseProfiling() {}

  /** Starts with the default limits, and real-time updates. */
  public static RemoteProfiling start(Context context, Uploader uploader) {
    return start(context, uploader, new Limits());
  }

  /** Starts with real-time updates. */
  public static RemoteProfiling start(Context context, Uploader uploader, Limits limits) {
    return start(context, uploader, limits, Fetching.REAL_TIME);
  }

  /**
   * Call it in {@code Application.onCreate}, in the main process and in each that runs models. The
   * main process passes the values on to the others. It waits for no network. Later calls return
   * the first one's result, also once that is closed.
   *
   * @return for {@code status()}, and for {@code close()}, which ends the fetches too; off, with
   *     the reason, if Firebase is not set up
   */
  public static synchronized RemoteProfiling start(
      Context context, Uploader uploader, Limits limits, Fetching fetching) {
    if (started == null) {
      Launch launch = new Launch(context);
      started = new RemoteProfiling(launch.folder, uploader, limits);
      launch.follow(started.steering(), fetching);
    }
    return started;
  }
}
