package dev.etprof.internal;

import java.io.IOException;
import java.util.Map;
import java.util.TreeMap;

/**
 * A process's one capture, with its owner and labels. Nothing here throws: a failure of the
 * recorder becomes the last error in the status. This object's lock guards each start and stop, and
 * is never held while a trace is built.
 */
public final class Capture {
  final Recorder recorder;
  private final String howTheAppYields;
  private final Owner app = new Owner(this, Owner.Rank.APP);

  private Map<String, String> labels;
  private String path;
  private String lastError;
  Owner owner;

  /** {@code howTheAppYields} names the calls that stop and empty the app's own capture. */
  public Capture(Recorder recorder, String howTheAppYields) {
    this.recorder = recorder;
    this.howTheAppYields = howTheAppYields;
  }

  /** Starts the app's own capture, which replaces one that adb or a server started. */
  public boolean enable(Settings settings) {
    if (settings == null) {
      fail("Cannot start profiling: the options are null.");
      return false;
    }
    return app.start(settings) == null;
  }

  public synchronized void disable() {
    recorder.stop();
  }

  public synchronized void clear() {
    try {
      if (owner != null) {
        owner.countAsCleared();
      }
      recorder.clear();
    } catch (RuntimeException | OutOfMemoryError e) {
      fail("Cannot clear the capture: " + e.getMessage());
    }
  }

  /** Returns where the app asked for this capture to be written, or null. */
  public synchronized String path() {
    return path;
  }

  public boolean write(String target) {
    if (target == null) {
      fail("Cannot write the trace: no path was given.");
      return false;
    }
    try {
      recorder.write(target);
      return true;
    } catch (IOException | RuntimeException | OutOfMemoryError e) {
      fail(e.getMessage());
      return false;
    }
  }

  public byte[] read() {
    try {
      return recorder.read();
    } catch (RuntimeException | OutOfMemoryError e) {
      fail("Cannot build the trace: " + e + ". Write it to a file, or lower captureBytes.");
      return null;
    }
  }

  public synchronized Status status() {
    Status status;
    try {
      status = recorder.status();
      status.lastError = lastError == null ? status.lastError : lastError;
    } catch (RuntimeException | OutOfMemoryError e) {
      status = new Status();
      status.lastError = "Cannot read the status: " + e.getMessage();
    }
    status.owner = owner == null ? null : owner.rank.label();
    return status;
  }

  /** A null value removes the label. */
  public synchronized void setLabel(String key, String value) {
    if (value == null) {
      labels().remove(key);
    } else {
      labels().put(key, value);
    }
  }

  /** Returns a label's value, or null. */
  public synchronized String label(String key) {
    return labels().get(key);
  }

  /** Returns the labels that a trace would have, if its capture started now. */
  public synchronized Map<String, String> allLabels() {
    Map<String, String> all = new TreeMap<>(recorder.ownLabels());
    all.putAll(labels());
    return all;
  }

  /** Returns null if the capture started, or else the reason why it did not. */
  synchronized String start(Owner newOwner, Settings settings) {
    String refusal = whoComesBefore(newOwner);
    if (refusal != null) {
      return refusal;
    }
    if (owner != null && owner.rank == Owner.Rank.REMOTE) {
      owner.release();
    }
    try {
      Phone.inform(recorder);
      recorder.start(settings, labels());
    } catch (RuntimeException | LinkageError | OutOfMemoryError e) {
      return fail("Cannot start profiling: " + e.getMessage());
    }
    owner = newOwner;
    path = settings.path;
    lastError = null;
    return null;
  }

  synchronized void disown() {
    owner = null;
    path = null;
  }

  String fail(String reason) {
    synchronized (this) {
      lastError = reason;
    }
    Platform.warn(reason);
    return reason;
  }

  /** Returns why that owner may not start a capture now, or null. */
  synchronized String whoComesBefore(Owner newOwner) {
    if (owner == null || owner == newOwner || owner.rank.compareTo(newOwner.rank) < 0) {
      return null;
    }
    Status status = status();
    if (!status.enabled && status.isEmpty()) {
      return null;
    }
    switch (owner.rank) {
      case APP:
        return "The app's own capture comes first, until it calls " + howTheAppYields + ".";
      case ADB:
        return "A capture over adb comes first, until it is released.";
      default:
        return "Another RemoteProfiling in this process is recording. Close it first.";
    }
  }

  private Map<String, String> labels() {
    if (labels == null) {
      labels = Platform.labels();
    }
    return labels;
  }
}
