package dev.etprof.internal;

import dev.etprof.internal.Recorder.Batch;
import java.util.Locale;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * One party that may start the capture: the app, adb or a server. Each method is atomic, acts only
 * on a capture that this owner started, and never throws.
 *
 * <p>A remote owner must account for every run, so when it loses the capture its runs are set aside
 * for it, not freed.
 */
public final class Owner {
  /** A later one outranks an earlier one. */
  public enum Rank {
    /** The policy that a server steers. */
    REMOTE,
    /** A developer's command over adb. */
    ADB,
    /** The app's own code. */
    APP;

    String label() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** What was set aside, oldest first. Whoever removes a batch frees it. */
  public final Queue<Batch> batches = new ConcurrentLinkedQueue<>();

  final Rank rank;
  private final Capture capture;
  private long runsSetAside;
  private long runsCleared;

  public Owner(Capture capture, Rank rank) {
    this.capture = capture;
    this.rank = rank;
  }

  /**
   * Starts a new capture, unless another's of this rank or above is recording or holds anything.
   *
   * @return null if it started, else the reason
   */
  public String start(Settings settings) {
    return capture.start(this, settings);
  }

  /** Returns why {@link #start} would be refused now, or null. */
  public String whoComesFirst() {
    return capture.whoComesBefore(this);
  }

  /** Stops recording and keeps the runs. Returns whether the capture is this owner's. */
  public boolean stop() {
    synchronized (capture) {
      if (capture.owner != this) {
        return false;
      }
      capture.disable();
      return true;
    }
  }

  /** Stops, empties and gives up the capture. Returns whether it was this owner's. */
  public boolean release() {
    synchronized (capture) {
      if (!stop()) {
        return false;
      }
      if (rank == Rank.REMOTE) {
        setAside();
      }
      capture.clear();
      capture.disown();
      return true;
    }
  }

  /** Returns null unless the capture is this owner's. */
  public Status status() {
    synchronized (capture) {
      return capture.owner == this ? capture.status() : null;
    }
  }

  /** Returns the trace so far, or null if the capture is empty or not this owner's. */
  public byte[] read() {
    // Serialising is slow, so it happens outside the lock, and is discarded if the capture changed.
    Status before = status();
    byte[] trace = before == null ? null : capture.read();
    Status after = trace == null ? null : status();
    return after != null && after.captureNumber == before.captureNumber ? trace : null;
  }

  /** Calls {@link Recorder#allowRuns} if the capture is this owner's. */
  public void allowRuns(Map<String, Long> runs, long runsOfOthers) {
    synchronized (capture) {
      if (capture.owner == this) {
        capture.recorder.allowRuns(runs, runsOfOthers);
      }
    }
  }

  /** Moves the runs so far into {@link #batches}, while recording goes on. */
  public void setAside() {
    synchronized (capture) {
      try {
        Batch batch = capture.owner == this ? capture.recorder.detach() : null;
        if (batch != null) {
          runsSetAside += batch.runsKept() + batch.runsDropped();
          batches.add(batch);
        }
      } catch (RuntimeException | OutOfMemoryError e) {
        capture.fail("Cannot take the runs out of the capture: " + e);
      }
    }
  }

  /** Counts every run that this owner has recorded: held, dropped, set aside or cleared. */
  public long runsRecorded() {
    synchronized (capture) {
      return runsSetAside + runsCleared + runsInCapture();
    }
  }

  /** Counts this owner's runs that were lost when the capture was cleared. */
  public long runsCleared() {
    synchronized (capture) {
      return runsCleared;
    }
  }

  void countAsCleared() {
    runsCleared += runsInCapture();
  }

  private long runsInCapture() {
    Status status = status();
    return status == null ? 0 : status.runsKept + status.runsDropped;
  }
}
