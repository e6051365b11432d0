package com.example.etprof;

import android.app.Application;
import android.util.Log;
import dev.etprof.PhoneState;
import dev.etprof.remote.RemoteProfiling;
import dev.etprof.spool.UploadService;
import dev.etprof.spool.Uploader;
import java.io.File;
import org.pytorch.executorch.ETDump;

/** Sets up remote profiling. With Firebase, one call of FirebaseProfiling.start does all this. */
public final class App extends Application {
  RemoteProfiling remote;

  @Override
  public void onCreate() {
    super.onCreate();
    PhoneState.follow(this); // First, so that a run that killed the last launch gets its reason.
    ETDump.setLabel("app_version", "1.0");
    Uploader onWifi = UploadService.schedule(this, new LogOnly());
    remote = new RemoteProfiling(new File(getNoBackupFilesDir(), "etprof"), onWifi);
  }

  @Override
  public void onTrimMemory(int level) {
    super.onTrimMemory(level);
    remote.flush(); // The app has left the screen, and may be frozen.
  }

  /** A real app sends the file to its server, as HttpsUploader does. */
  private static final class LogOnly implements Uploader {
    @Override
    public void upload(File file) {
      Log.i("etprof-sample", "Would upload " + file.getName() + ", " + file.length() + " bytes");
    }
  }
}
