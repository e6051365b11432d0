package dev.etprof.spool;

/** A spool at one moment. The counts start when the {@link Spool} is created. */
public final class SpoolStatus {
  int waiting;
  long uploaded;
  long evicted;
  long lost;
  long failedUploads;
  String lastError;

  SpoolStatus() {}

  SpoolStatus(SpoolStatus other) {
    uploaded = other.uploaded;
    evicted = other.evicted;
    lost = other.lost;
    failedUploads = other.failedUploads;
    lastError = other.lastError;
  }

  /** Traces in the folder, those of earlier launches included. */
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

  /** Traces that never reached the folder: too large, too many at once, or a failed write. */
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
