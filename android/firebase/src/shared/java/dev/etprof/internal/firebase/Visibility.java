package dev.etprof.internal.firebase;

import android.app.Activity;
import android.app.Application;
import android.content.ComponentCallbacks2;
import android.content.res.Configuration;
import android.os.Bundle;
import dev.etprof.internal.remote.Steering;

/**
 * Acts when the app leaves the screen and when it returns. In between, Android may freeze it, kill
 * it or cut its network, so timers and uploads cannot be relied on.
 */
final class Visibility implements ComponentCallbacks2, Application.ActivityLifecycleCallbacks {
  private final Steering steering;

  /** Null in a process that has no Firebase. */
  private final ConfigFollower follower;

  private int startedActivities;

  Visibility(Steering steering, ConfigFollower follower) {
    this.steering = steering;
    this.follower = follower;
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
  public void onActivityStarted(Activity activity) {
    if (startedActivities++ == 0) {
      steering.flush(); // This ends the wait after uploads that failed in the background.
      if (follower != null) {
        follower.fetchNow();
      }
    }
  }

  @Override
  public void onActivityStopped(Activity activity) {
    // An activity may have started before profiling did.
    startedActivities = Math.max(0, startedActivities - 1);
  }

  @Override
  public void onConfigurationChanged(Configuration configuration) {}

  @Override
  public void onActivityCreated(Activity activity, Bundle state) {}

  @Override
  public void onActivityResumed(Activity activity) {}

  @Override
  public void onActivityPaused(Activity activity) {}

  @Override
  public void onActivitySaveInstanceState(Activity activity, Bundle state) {}

  @Override
  public void onActivityDestroyed(Activity activity) {}
}
