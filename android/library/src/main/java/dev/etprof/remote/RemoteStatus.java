package dev.etprof.remote;

import dev.etprof.spool.SpoolStatus;

/** What remote profiling is doing at one moment, and why. */
public final class RemoteStatus {
  private final boolean recording;
  private final String reason;
  private final SpoolStatus spool;

  RemoteStatus(boolean recording, String reason, SpoolStatus spool) {
    this.recording = recording;
    this.reason = reason;
    this.spool = spool;
  }

  /** Whether a capture that the server asked for is running. */
  public boolean isRecording() {
    return recording;
  }

  /** Why it is off, or which defaults and limits shape the capture. For people; never null. */
  public String getReason() {
    return reason;
  }

  /** The traces that wait, and what became of the others. */
  public SpoolStatus getSpool() {
    return spool;
  }

  @Override
  public String toString() {
    return (recording ? "recording: " : "off: ") + reason + " (" + spool + ")";
  }
}
