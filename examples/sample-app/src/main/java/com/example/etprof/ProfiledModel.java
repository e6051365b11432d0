package com.example.etprof;

import android.content.res.AssetFileDescriptor;
import dev.etprof.remote.RemoteProfiling;
import dev.etprof.remote.RemoteValues;
import java.io.File;
import java.io.IOException;
import java.io.StringReader;
import java.util.Properties;
import java.util.concurrent.TimeUnit;
import org.pytorch.executorch.ETDump;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.Module;
import org.pytorch.executorch.Tensor;

/** A model, and the two ways to profile it. Each method returns a text for the screen. */
final class ProfiledModel {
  private final Module module;
  private final RemoteProfiling remote;
  private final File trace;

  ProfiledModel(App app) throws IOException {
    try (AssetFileDescriptor asset = app.getAssets().openFd("model.pte")) {
      module = Module.load(asset.getFileDescriptor(), asset.getStartOffset(), asset.getLength());
    }
    trace = new File(app.getFilesDir(), "model.etdump");
    remote = app.remote;
  }

  String run() {
    EValue input = EValue.from(Tensor.fromBlob(new float[4 * 64], new long[] {4, 64}));
    long start = System.nanoTime();
    module.tagged("button").forward(input);
    long micros = (System.nanoTime() - start) / 1000;
    return "Ran in " + micros + " µs.\n" + ETDump.status() + "\nRemote: " + remote.status();
  }

  /** The app's own capture, which the remote policy never replaces. */
  String setProfiling(boolean on) {
    if (on) {
      return ETDump.enableProfiling(trace.getPath()) ? "On." : ETDump.status().getLastError();
    }
    ETDump.disableProfiling();
    boolean written = ETDump.writeETDump();
    String result = written ? "Wrote " + trace : ETDump.status().getLastError();
    ETDump.clear(); // The remote policy waits while the app's capture holds runs.
    return result;
  }

  /** A real app has these values from its server, or calls FirebaseProfiling.start instead. */
  String applyRemote(String lines) throws IOException, InterruptedException {
    Properties values = new Properties();
    values.load(new StringReader(lines));
    remote.apply(
        new RemoteValues() {
          @Override
          public String get(String key) {
            return values.getProperty(key);
          }
        });
    remote.await(5, TimeUnit.SECONDS);
    return "Remote: " + remote.status();
  }
}
