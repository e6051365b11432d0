package dev.etprof.spool;

import dev.etprof.internal.spool.SpoolCounts;

/** A spool at one moment. The counts start when the {@link Spool} is created. */
public final class SpoolStatus {
  private final int waiting;
  private final long uploaded;
  private final long evicted;
  private final long lost;
  private final long failedUploads;
  private final String lastError;

  /**
   * Not API.
   *
   * @hidden
   */
  public SpoolStatus(SpoolCounts counts, int waiting) {
    this.waiting = waiting;
    uploaded = counts.uploaded;
    evicted = counts.evicted;
    lost = counts.lost;
    failedUploads = counts.failedUploads;
    lastError = counts.lastError;
  }

  /** Traces that wait, those of earlier launches included. Reports of losses count as one. */
  public int getWaiting() {
    return waiting;
  }

  /** Traces that were uploaded and then deleted. */
  public long getUploaded() {
    return uploaded;
  }

  /** Traces that were deleted to make room for newer ones. */
  public long getEvicted() {
    return evicted;
  }

  /**
   * Traces, or parts of one, that never reached the folder: too large, too many at once, or a
   * failed write.
   */
  public long getLost() {
    return lost;
  }

  /** Attempts at which the uploader threw. */
  public long getFailedUploads() {
    return failedUploads;
  }

  /** Why the last write or upload that failed did so, or null if none has. */
  public String getLastError() {
    return lastError;
  }

  @Override
  public String toString() {
    String counts = waiting + " waiting, " + uploaded + " uploaded, " + evicted + " evicted, ";
    return counts + lost + " lost" + (lastError == null ? "" : "; last error: " + lastError);
  }
}
