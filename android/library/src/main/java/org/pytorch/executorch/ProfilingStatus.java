package org.pytorch.executorch;

import dev.etprof.internal.Status;

/** The state of the capture at one moment. Immutable. "Runs" are inferences, not loads. */
public final class ProfilingStatus {
  private final Status status;

  ProfilingStatus(Status status) {
    this.status = status;
  }

  /** Returns whether runs are being recorded. */
  public boolean isEnabled() {
    return status.enabled;
  }

  /** Returns whether there is nothing to write: no run and no load. */
  public boolean isEmpty() {
    return status.isEmpty();
  }

  /** Returns how many runs the capture holds. */
  public long getRunsKept() {
    return status.runsKept;
  }

  /** Returns how many runs were lost to the capture's size since it was last empty. */
  public long getRunsDropped() {
    return status.runsDropped;
  }

  /** Returns how many runs were recorded since profiling was enabled, held or not. */
  public long getRunsRecorded() {
    return status.runsRecorded;
  }

  /** Returns how many bytes the capture holds. */
  public long getBytesHeld() {
    return status.bytes;
  }

  /** Returns the option that ended recording: "maxRuns", "duration" or "maxBytes"; else null. */
  public String getLimitReached() {
    return status.limitReached;
  }

  /** Returns who started the capture: "app", "adb" or "remote"; null if there is none. */
  public String getOwner() {
    return status.owner;
  }

  /** Returns why the last profiling call failed, or null if none has since the capture started. */
  public String getLastError() {
    return status.lastError;
  }

  @Override
  public String toString() {
    return String.format(
        "ProfilingStatus(enabled=%s, owner=%s, runsKept=%s, runsDropped=%s, bytesHeld=%s,"
            + " limitReached=%s, lastError=%s)",
        isEnabled(),
        getOwner(),
        getRunsKept(),
        getRunsDropped(),
        getBytesHeld(),
        getLimitReached(),
        getLastError());
  }
}
