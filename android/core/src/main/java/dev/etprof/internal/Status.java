package dev.etprof.internal;

/** The capture at one moment. "Runs" are inferences, not loads. */
public final class Status {
  public boolean enabled;

  /** Changes with each start. */
  public long captureNumber;

  /** The option that ended recording: "maxRuns", "duration" or "maxBytes"; else null. */
  public String limitReached;

  /** Since the start. */
  public long runsRecorded;

  // Since the capture was last empty.
  public long runsKept;
  public long runsDropped;
  public long loadsKept;
  public long bytes;

  /**
   * Whether there is a trace to read even if no run or load was kept. The native recorder never has
   * one: {@code ETDump} promises null until something is kept. Its counts leave only in a batch.
   */
  public boolean hasCounts;

  public String owner;
  public String lastError;

  public boolean isEmpty() {
    return runsKept == 0 && loadsKept == 0 && !hasCounts;
  }
}
