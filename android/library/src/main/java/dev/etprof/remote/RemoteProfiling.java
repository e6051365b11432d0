package dev.etprof.remote;

import dev.etprof.internal.remote.Steering;
import dev.etprof.spool.Uploader;
import java.io.Closeable;
import java.io.File;
import java.util.concurrent.TimeUnit;
import org.pytorch.executorch.NativeRecorder;

/**
 * Profiles as a server asks, within the app's limits, and uploads the traces.
 *
 * <p>Keep one for the life of the process. Any thread may call any method. The work is done in
 * order on a background thread, never in an inference, and its failures show in {@link #status}
 * instead of being thrown. A capture that the app started is never replaced or read.
 */
public final class RemoteProfiling implements Closeable {
  private final Steering steering;

  /** As the other constructor, with the default limits. */
  public RemoteProfiling(File folder, Uploader uploader) {
    this(folder, uploader, new Limits());
  }

  /**
   * Starts to upload what an earlier launch left. Records nothing until {@link #apply}.
   *
   * @param folder holds the traces and the quotas; private to the app, and not backed up. While
   *     another process uses it, this one stays off
   */
  public RemoteProfiling(File folder, Uploader uploader, Limits limits) {
    steering = new Steering(NativeRecorder.CAPTURE, folder, uploader, limits.caps);
  }

  /**
   * Reads the values now, on this thread, and follows them from then on. Call it at launch and
   * whenever new values are activated. Values that mean the same as before change nothing.
   */
  public void apply(RemoteValues values) {
    steering.apply(values);
  }

  /**
   * Spools the runs so far ahead of the 30-second timer, and ends the wait after a failed upload.
   * Call it when the app leaves the screen or returns, and when the network is back.
   */
  public void flush() {
    steering.flush();
  }

  /**
   * Waits until earlier calls of {@link #apply}, {@link #flush} and {@link #close} have taken
   * effect, though not for uploads. Returns false if the time ran out first.
   */
  public boolean await(long timeout, TimeUnit unit) throws InterruptedException {
    return steering.await(timeout, unit);
  }

  /** Says whether it is recording and why. It lists the spool's folder, but waits for no work. */
  public RemoteStatus status() {
    return steering.status();
  }

  /** Stops recording and uploading for good. The last runs are spooled for the next launch. */
  @Override
  public void close() {
    steering.close();
  }

  /**
   * Not API: for the Firebase adapter.
   *
   * @hidden
   */
  public Steering steering() {
    return steering;
  }
}
