package dev.etprof.internal.spool;

/** What became of an outbox's traces since it was made. Its monitor guards it. */
public final class SpoolCounts {
  public long uploaded;
  public long evicted;
  public long lost;
  public long failedUploads;
  public String lastError;
}
