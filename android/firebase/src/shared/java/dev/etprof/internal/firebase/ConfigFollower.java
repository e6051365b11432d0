package dev.etprof.internal.firebase;

import com.google.android.gms.tasks.OnCompleteListener;
import com.google.android.gms.tasks.Task;
import com.google.firebase.remoteconfig.ConfigUpdate;
import com.google.firebase.remoteconfig.ConfigUpdateListener;
import com.google.firebase.remoteconfig.ConfigUpdateListenerRegistration;
import com.google.firebase.remoteconfig.FirebaseRemoteConfig;
import com.google.firebase.remoteconfig.FirebaseRemoteConfigException;
import dev.etprof.internal.Platform;
import dev.etprof.internal.remote.Steering;
import dev.etprof.remote.RemoteValues;
import java.util.Collections;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Hands Firebase's values to the policy whenever they may have changed. */
final class ConfigFollower implements RemoteValues, OnCompleteListener<Boolean> {
  // Firebase answers from its cache for 12 hours, with no request. Asking only as often as that
  // could just miss the end of those hours, and double the delay.
  private static final long FETCH_HOURS = 1;

  private final Steering profiling;
  private final ScheduledExecutorService worker;
  private final boolean listens;
  private final ValuesFile otherProcesses;
  private final Set<String> keysRead = new CopyOnWriteArraySet<>();
  private FirebaseRemoteConfig config;
  private Throwable unavailable;
  private Future<?> fetches;
  private volatile boolean closed;

  // Only the worker touches these.
  private ConfigUpdateListenerRegistration listener;
  private boolean isFetching;

  ConfigFollower(
      Steering profiling,
      ScheduledExecutorService worker,
      boolean listens,
      ValuesFile otherProcesses) {
    this.otherProcesses = otherProcesses;
    this.profiling = profiling;
    this.worker = worker;
    this.listens = listens;
  }

  static boolean isFirebaseSetUp() {
    try {
      return FirebaseRemoteConfig.getInstance() != null;
    } catch (RuntimeException | LinkageError e) {
      return false;
    }
  }

  void start() {
    try {
      config = FirebaseRemoteConfig.getInstance();
    } catch (RuntimeException | LinkageError e) {
      unavailable = e;
      Platform.warn("Profiling is off: Firebase Remote Config is not set up: " + e);
      profiling.apply(this);
      return;
    }
    worker.execute(
        new Runnable() {
          @Override
          public void run() {
            apply(); // what an earlier launch activated
            if (listens && !closed) {
              listener = config.addOnConfigUpdateListener(new Updates());
            }
          }
        });
    fetches = worker.scheduleWithFixedDelay(new Fetch(), 0, FETCH_HOURS, TimeUnit.HOURS);
    profiling.onClose(
        new Runnable() {
          @Override
          public void run() {
            stop();
          }
        });
  }

  /** Asks Firebase ahead of the hourly timer, which stands still while the app is frozen. */
  void fetchNow() {
    if (config != null) {
      worker.execute(new Fetch());
    }
  }

  private void apply() {
    profiling.apply(this);
    if (!closed) {
      Properties values = new Properties();
      for (String key : keysRead) {
        values.setProperty(key, config.getString(key));
      }
      otherProcesses.write(values);
    }
  }

  private void stop() {
    closed = true;
    fetches.cancel(false);
    worker.execute(
        new Runnable() {
          @Override
          public void run() {
            otherProcesses.delete();
            if (listener != null) {
              listener.remove();
            }
          }
        });
  }

  @Override
  public String get(String key) {
    if (config == null) {
      throw new IllegalStateException("Firebase Remote Config is not set up: " + unavailable);
    }
    keysRead.add(key);
    return config.getString(key); // the typed getters would hide a malformed value
  }

  /** Applies the values even if none was activated, since the app may have activated them. */
  @Override
  public void onComplete(Task<Boolean> activation) {
    isFetching = false;
    apply();
  }

  private final class Fetch implements Runnable {
    @Override
    public void run() {
      // At launch the timer and the first activity both ask, and Firebase would bill two requests.
      if (!closed && !isFetching) {
        isFetching = true;
        config.fetchAndActivate().addOnCompleteListener(worker, ConfigFollower.this);
      }
    }
  }

  private final class Updates implements ConfigUpdateListener {
    @Override
    public void onUpdate(ConfigUpdate update) {
      // An update to the app's keys alone is the app's to activate.
      if (!closed && !Collections.disjoint(keysRead, update.getUpdatedKeys())) {
        config.activate().addOnCompleteListener(worker, ConfigFollower.this);
      }
    }

    @Override
    public void onError(FirebaseRemoteConfigException error) {
      // The periodic fetch goes on, and so do the expiry and the quotas.
    }
  }
}
