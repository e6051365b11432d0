package org.pytorch.executorch;

/** The state of the capture at one moment. Immutable. "Runs" are inferences, not loads. */
public final class ProfilingStatus {
  private final long[] numbers;
  private final String owner;
  private final String lastError;

  ProfilingStatus(long[] numbers, String owner, String lastError) {
    this.numbers = numbers;
    this.owner = owner;
    this.lastError = lastError;
  }

  /** Returns whether runs are being recorded. */
  public boolean isEnabled() {
    return numbers[NativeBindings.STATUS_ENABLED] != 0;
  }

  /** Returns whether there is nothing to write: no run and no load. */
  public boolean isEmpty() {
    return getRunsKept() == 0 && numbers[NativeBindings.STATUS_LOADS_KEPT] == 0;
  }

  /** Returns how many runs the capture holds. */
  public long getRunsKept() {
    return numbers[NativeBindings.STATUS_RUNS_KEPT];
  }

  /** Returns how many runs were lost to the capture's size since it was last empty. */
  public long getRunsDropped() {
    return numbers[NativeBindings.STATUS_RUNS_DROPPED];
  }

  /** Returns how many runs were recorded since profiling was enabled, held or not. */
  public long getRunsRecorded() {
    return numbers[NativeBindings.STATUS_RUNS_RECORDED];
  }

  /** Returns how many bytes the capture holds. */
  public long getBytesHeld() {
    return numbers[NativeBindings.STATUS_BYTES];
  }

  /** Returns the option that ended recording: "maxRuns", "duration" or "maxBytes"; else null. */
  public String getLimitReached() {
    switch ((int) numbers[NativeBindings.STATUS_LIMIT]) {
      case NativeBindings.LIMIT_RUNS:
        return "maxRuns";
      case NativeBindings.LIMIT_DURATION:
        return "duration";
      case NativeBindings.LIMIT_BYTES:
        return "maxBytes";
      default:
        return null;
    }
  }

  /** Returns who started the capture: "app", "adb" or "remote"; null if there is none. */
  public String getOwner() {
    return owner;
  }

  /** Returns why the last profiling call failed, or null if none has since the capture started. */
  public String getLastError() {
    return lastError;
  }

  long captureNumber() {
    return numbers[NativeBindings.STATUS_CAPTURE_NUMBER];
  }

  @Override
  public String toString() {
    return String.format(
        "ProfilingStatus(enabled=%s, owner=%s, runsKept=%s, runsDropped=%s, bytesHeld=%s,"
            + " limitReached=%s, lastError=%s)",
        isEnabled(),
        owner,
        getRunsKept(),
        getRunsDropped(),
        getBytesHeld(),
        getLimitReached(),
        lastError);
  }
}
