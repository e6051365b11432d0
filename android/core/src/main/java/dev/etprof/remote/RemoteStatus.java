package dev.etprof.remote;

import dev.etprof.internal.remote.Account;
import dev.etprof.spool.SpoolStatus;
import java.util.Map;

/**
 * What remote profiling is doing at one moment, and why.
 *
 * <p>Every run that was recorded is uploaded, waiting, lost or died. Those counts cover all
 * launches that used the folder, and may be a second behind.
 */
public final class RemoteStatus {
  private final boolean recording;
  private final String reason;
  private final SpoolStatus spool;
  private final Account runs;

  /**
   * Not API.
   *
   * @hidden
   */
  public RemoteStatus(boolean recording, String reason, SpoolStatus spool, Account runs) {
    this.recording = recording;
    this.reason = reason;
    this.spool = spool;
    this.runs = runs;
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

  /** Runs that requests have recorded. One that was too fast to keep is not among them. */
  public long getRunsRecorded() {
    return runs.recorded;
  }

  /** Runs in traces that the uploader has sent. */
  public long getRunsUploaded() {
    return runs.uploaded;
  }

  /** Runs in memory or in the spool. */
  public long getRunsWaiting() {
    return runs.waiting();
  }

  /** Runs during which the app's process ended. The next launch finds and reports them. */
  public long getRunsDied() {
    return runs.died;
  }

  /** Runs that will never be uploaded. The server is told their number. */
  public long getRunsLost() {
    return runs.lost();
  }

  /**
   * The lost runs by reason: "app_ended", "capture_full", "cleared", "over_quota", "spool_full" or
   * "not_written". A reason with no runs is left out.
   */
  public Map<String, Long> getRunsLostByReason() {
    return runs.lostByReason();
  }

  @Override
  public String toString() {
    return String.format(
        "%s: %s (runs: %s recorded, %s uploaded, %s waiting, %s died, %s lost%s;"
            + " traces waiting: %s%s)",
        recording ? "recording" : "off",
        reason,
        runs.recorded,
        runs.uploaded,
        runs.waiting(),
        runs.died,
        runs.lost(),
        runs.lost() == 0 ? "" : " " + runs.lostByReason(),
        spool.getWaiting(),
        spool.getLastError() == null ? "" : "; last error: " + spool.getLastError());
  }
}
