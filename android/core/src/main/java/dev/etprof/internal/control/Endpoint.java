package dev.etprof.internal.control;

import dev.etprof.internal.Background;
import dev.etprof.internal.Capture;
import dev.etprof.internal.Owner;
import dev.etprof.internal.Settings;
import dev.etprof.internal.Status;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * Carries out the adb shell's requests, from any thread. docs/formats.md has the protocol.
 *
 * <p>The computer may vanish at any moment, so what it starts ends by itself: recording after the
 * seconds that it asked for, and the capture's memory a while later.
 */
public final class Endpoint {
  private static final int ROOT_UID = 0;
  private static final int SHELL_UID = 2000;
  private static final long MAX_SECONDS = 3600;
  private static final long UNREAD_CAPTURE_MILLIS = TimeUnit.MINUTES.toMillis(10);

  private final long createdAt = System.nanoTime();
  private final Capture capture;
  private final Owner adb;
  private final long unreadCaptureMillis;
  private final ScheduledExecutorService timer = Background.executor("etprof-control-expiry");

  /** What the caller named its capture. It keeps one caller from taking another's. */
  private String captureId;

  private Future<?> expiry;

  /** To be made as the process starts, since replies tell the process's age. */
  public Endpoint(Capture capture) {
    this(capture, UNREAD_CAPTURE_MILLIS);
  }

  Endpoint(Capture capture, long unreadCaptureMillis) {
    this.capture = capture;
    adb = new Owner(capture, Owner.Rank.ADB);
    this.unreadCaptureMillis = unreadCaptureMillis;
  }

  /** The manifest may lack the permission, and a user can grant it to another app. */
  static void checkCaller(int uid, boolean holdsDump) {
    if (!holdsDump || (uid != SHELL_UID && uid != ROOT_UID)) {
      throw new SecurityException("etprof's control endpoint is for the adb shell alone");
    }
  }

  /** Never throws: an error on a binder thread would end the app. */
  synchronized Reply answer(String uri) {
    try {
      byte[] trace = perform(new Request(uri));
      return describe(trace);
    } catch (Refusal e) {
      return Reply.error(e.code, e.getMessage());
    } catch (RuntimeException | LinkageError | OutOfMemoryError e) {
      return Reply.error("failed", e.toString());
    }
  }

  private byte[] perform(Request request) throws Refusal {
    switch (request.action()) {
      case "/v1/status":
        return null;
      case "/v1/enable":
        enable(request.text("id"), request.number("seconds", MAX_SECONDS));
        return null;
      case "/v1/disable":
        checkOwn(request.text("id"));
        adb.stop();
        return null;
      case "/v1/read":
        if (!request.has("id")) {
          return capture.read();
        }
        byte[] trace = adb.read();
        checkOwn(request.text("id"));
        return trace;
      case "/v1/release":
        release(request.text("id"));
        return null;
      default:
        throw new Refusal("bad_request", "unknown request " + request.action());
    }
  }

  private void enable(final String id, double seconds) throws Refusal {
    Status own = adb.status();
    if (own != null && own.enabled) {
      throw new Refusal("busy", "another capture over adb is recording");
    }
    long millis = (long) Math.ceil(seconds * 1000);
    Settings settings = new Settings();
    settings.durationNanos = TimeUnit.MILLISECONDS.toNanos(millis);
    String refusal = adb.start(settings);
    if (refusal != null) {
      throw new Refusal("app".equals(capture.status().owner) ? "app_owns" : "failed", refusal);
    }
    cancelExpiry();
    captureId = id;
    expiry =
        timer.schedule(
            new Runnable() {
              @Override
              public void run() {
                release(id);
              }
            },
            millis + unreadCaptureMillis,
            TimeUnit.MILLISECONDS);
  }

  private void checkOwn(String id) throws Refusal {
    if (captureId == null) {
      throw new Refusal("gone", "the app's process has restarted, or the capture has expired");
    }
    if (!captureId.equals(id) || adb.status() == null) {
      throw new Refusal("gone", "another capture has replaced it");
    }
  }

  synchronized void release(String id) {
    if (id.equals(captureId)) {
      adb.release();
      captureId = null;
      cancelExpiry();
    }
  }

  private void cancelExpiry() {
    if (expiry != null) {
      expiry.cancel(false);
      expiry = null;
    }
  }

  private Reply describe(byte[] trace) {
    Status status = capture.status();
    return new Reply(trace)
        .with("enabled", status.enabled)
        .with("owner", status.owner)
        .with("runs_kept", status.runsKept)
        .with("runs_dropped", status.runsDropped)
        .with("last_error", status.lastError)
        .with("process_age_ms", TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - createdAt));
  }
}
