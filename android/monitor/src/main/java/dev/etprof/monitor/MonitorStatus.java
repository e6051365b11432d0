package dev.etprof.monitor;

import dev.etprof.internal.Status;

/** The capture at one moment. Immutable. "Runs" are inferences and generations, not loads. */
public final class MonitorStatus {
  private final Status status;

  MonitorStatus(Status status) {
    this.status = status;
  }

  /** Returns whether runs are being recorded. */
  public boolean isEnabled() {
    return status.enabled;
  }

  /** Returns how many runs the capture holds. */
  public long getRunsKept() {
    return status.runsKept;
  }

  /** Returns how many runs were lost to the capture's size since it was last empty. */
  public long getRunsDropped() {
    return status.runsDropped;
  }

  /** Returns how many runs were recorded since the capture started, held or not. */
  public long getRunsRecorded() {
    return status.runsRecorded;
  }

  /** Returns the option that ended recording, "maxRuns" or "duration"; else null. */
  public String getLimitReached() {
    return status.limitReached;
  }

  /** Returns who started the capture: "app", "adb" or "remote"; null if there is none. */
  public String getOwner() {
    return status.owner;
  }

  /** Returns why the last call failed, or null if none has since the capture started. */
  public String getLastError() {
    return status.lastError;
  }

  @Override
  public String toString() {
    return String.format(
        "MonitorStatus(enabled=%s, owner=%s, runsKept=%s, runsDropped=%s, limitReached=%s,"
            + " lastError=%s)",
        isEnabled(),
        getOwner(),
        getRunsKept(),
        getRunsDropped(),
        getLimitReached(),
        getLastError());
  }
}
