package dev.etprof.internal;

/** How a process ended, as Android remembers it. */
public final class Exit {
  /** Android has no record of the process. */
  public static final Exit NO_RECORD = new Exit(0, 0, 0);

  /** One of ApplicationExitInfo's REASON numbers. */
  public final int reason;

  /** The signal or the exit code. */
  public final int status;

  public final long wallMillis;

  public Exit(int reason, int status, long wallMillis) {
    this.reason = reason;
    this.status = status;
    this.wallMillis = wallMillis;
  }
}
