package org.pytorch.executorch;

import java.util.Locale;

/**
 * <b>Not API.</b> Public only so that {@code dev.etprof} can share the one capture with the app; it
 * may change in any release. Apps use {@link ETDump}.
 *
 * <p>A later constant outranks an earlier one. Each method is atomic with the app's calls, touches
 * no capture but the owner's own, and never throws.
 *
 * @hidden
 */
public enum CaptureOwner {
  /** The policy that a server steers. */
  REMOTE,
  /** A developer's command over adb. */
  ADB,
  /** The app's own code. */
  APP;

  /**
   * Starts a new capture, unless one of a higher owner is recording or holds anything.
   *
   * @return null if it started, else the reason
   */
  public String start(ProfilingOptions options) {
    synchronized (Capture.LOCK) {
      CaptureOwner current = Capture.owner();
      if (current != null && current.compareTo(this) > 0) {
        ProfilingStatus status = Capture.status();
        if (status.isEnabled() || !status.isEmpty()) {
          return current == APP
              ? "The app's own capture comes first, until it calls ETDump.disableProfiling() and"
                  + " ETDump.clear()."
              : "A capture over adb comes first, until it is released.";
        }
      }
      return Capture.enable(this, options);
    }
  }

  /** Stops recording and keeps the runs. Returns whether the capture is this owner's. */
  public boolean stop() {
    synchronized (Capture.LOCK) {
      if (Capture.owner() != this) {
        return false;
      }
      Capture.disable();
      return true;
    }
  }

  /** Stops, frees and gives up the capture. Returns whether it was this owner's. */
  public boolean release() {
    synchronized (Capture.LOCK) {
      if (!stop()) {
        return false;
      }
      Capture.clear();
      Capture.disown();
      return true;
    }
  }

  /** Returns null unless the capture is this owner's. */
  public ProfilingStatus status() {
    synchronized (Capture.LOCK) {
      return Capture.owner() == this ? Capture.status() : null;
    }
  }

  /** Returns the trace so far, or null if the capture is empty or not this owner's. */
  public byte[] getData() {
    // Serialising is slow, so it happens outside the lock, and is discarded if the capture changed.
    ProfilingStatus before = status();
    byte[] trace = before == null ? null : Capture.read();
    ProfilingStatus after = trace == null ? null : status();
    return after != null && after.captureNumber() == before.captureNumber() ? trace : null;
  }

  /**
   * Takes the trace out of the capture while recording goes on, so that each run is returned once.
   * Returns null, and takes nothing, if the capture holds no run or is not this owner's.
   */
  public byte[] drain() {
    ProfilingStatus status = status();
    boolean hasRuns = status != null && status.getRunsKept() > 0;
    return hasRuns ? Capture.take(status.captureNumber()) : null;
  }

  String label() {
    return name().toLowerCase(Locale.ROOT);
  }
}
