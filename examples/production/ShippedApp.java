import android.app.Application;
import dev.etprof.firebase.FirebaseProfiling;
import dev.etprof.remote.Limits;
import dev.etprof.spool.HttpsUploader;
import dev.etprof.spool.Spool;
import dev.etprof.spool.UploadService;
import dev.etprof.spool.Uploader;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import org.pytorch.executorch.ETDump;

/** What an Android app that already has Firebase adds. */
public abstract class ShippedApp extends Application implements HttpsUploader.UrlSigner {
  @Override
  public void onCreate() {
    super.onCreate();
    FirebaseProfiling.start(this, new HttpsUploader(this));
  }

  /** Asks your backend for a signed PUT URL for this name. */
  @Override
  public abstract URL sign(String name) throws IOException;

  /** In place of the line in onCreate, for tighter limits. */
  void startWithLimits(Uploader uploader) {
    Limits limits = new Limits().withMaxSampleRate(0.1).withMaxBytesPerDay(1 << 20);
    FirebaseProfiling.start(this, uploader, limits);
  }

  /** In place of the line in onCreate, to upload in the background and on Wi-Fi. */
  void startWithJobScheduler() {
    FirebaseProfiling.start(this, UploadService.schedule(this, new HttpsUploader(this)));
  }

  /** A spool also serves captures that the app makes itself. */
  Spool spoolOwnCapture(Uploader uploader) {
    Spool spool = new Spool(new File(getNoBackupFilesDir(), "own-traces"), 4 << 20, uploader);
    spool.add(ETDump.getETDumpData());
    return spool;
  }
}
