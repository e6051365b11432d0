package com.example.etprof;

import android.app.Activity;
import android.os.Bundle;
import android.view.View;
import android.widget.EditText;
import android.widget.Switch;
import android.widget.TextView;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.pytorch.executorch.ETDump;

/** Runs a model, and switches its profiling by hand or through the remote policy. */
public final class MainActivity extends Activity implements View.OnClickListener {
  // One for the life of the process. Only the worker touches it.
  private static final ExecutorService WORKER = Executors.newSingleThreadExecutor();
  private static ProfiledModel model;

  @Override
  protected void onCreate(Bundle state) {
    super.onCreate(state);
    setContentView(R.layout.main);
    ((Switch) findViewById(R.id.profile)).setChecked(ETDump.isProfilingEnabled());
    findViewById(R.id.run).setOnClickListener(this);
    findViewById(R.id.profile).setOnClickListener(this);
    findViewById(R.id.apply).setOnClickListener(this);
  }

  @Override
  public void onClick(View button) {
    int action = button.getId();
    boolean profile = ((Switch) findViewById(R.id.profile)).isChecked();
    String values = ((EditText) findViewById(R.id.values)).getText().toString();
    WORKER.execute(
        new Runnable() {
          @Override
          public void run() {
            show(perform(action, profile, values));
          }
        });
  }

  private String perform(int action, boolean profile, String values) {
    try {
      if (model == null) {
        model = new ProfiledModel((App) getApplication());
      }
      if (action == R.id.run) {
        return model.run();
      }
      return action == R.id.profile ? model.setProfiling(profile) : model.applyRemote(values);
    } catch (Exception | UnsatisfiedLinkError e) { // The latter with a java-only AAR.
      return e.toString();
    }
  }

  private void show(String text) {
    runOnUiThread(
        new Runnable() {
          @Override
          public void run() {
            ((TextView) findViewById(R.id.result)).setText(text);
          }
        });
  }
}
