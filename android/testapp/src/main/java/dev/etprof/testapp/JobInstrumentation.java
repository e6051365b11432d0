package dev.etprof.testapp;

import android.app.Instrumentation;
import android.content.Context;
import android.os.Bundle;
import android.os.PowerManager;
import java.io.File;
import java.io.IOException;

/**
 * Runs one job: {@code am instrument -w -r -e job PATH -e run ID}. The result holds {@code size}
 * and {@code sha256} of the archive that {@link ResultsProvider} then serves, or {@code error}.
 */
public final class JobInstrumentation extends Instrumentation {
  private static final int FINISHED = -1;

  private String job;
  private String run;

  @Override
  public void onCreate(Bundle arguments) {
    job = arguments.getString("job", "");
    run = arguments.getString("run", "");
    start();
  }

  @Override
  public void onStart() {
    Context context = getTargetContext();
    // With its screen off, a phone on Wi-Fi would fall asleep in mid-measurement.
    PowerManager.WakeLock awake =
        ((PowerManager) context.getSystemService(Context.POWER_SERVICE))
            .newWakeLock(PowerManager.PARTIAL_WAKE_LOCK, "etprof:job");
    Bundle result = new Bundle();
    awake.acquire();
    try {
      Results results = new Results(context.getFilesDir());
      result.putString("sha256", results.produce(new File(job), run));
      result.putString("size", Long.toString(results.archive(run).length()));
    } catch (IOException e) {
      result.putString("error", e.toString());
    } finally {
      awake.release();
    }
    finish(FINISHED, result);
  }
}
