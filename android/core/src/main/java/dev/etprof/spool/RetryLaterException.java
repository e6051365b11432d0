package dev.etprof.spool;

import java.io.IOException;
import java.util.concurrent.TimeUnit;

/** An {@link Uploader} throws it when the server has said how long to stay away. */
public final class RetryLaterException extends IOException {
  private static final long serialVersionUID = 1;

  /** How long to wait. */
  private final long delayMillis;

  /** No trace is offered until the delay is over, or a day if that is shorter. */
  public RetryLaterException(String message, long delay, TimeUnit unit) {
    super(message);
    delayMillis = Math.max(0, unit.toMillis(delay));
  }

  /** Returns how long to wait. */
  public long getDelayMillis() {
    return delayMillis;
  }
}
