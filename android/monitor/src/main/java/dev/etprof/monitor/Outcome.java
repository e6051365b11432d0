package dev.etprof.monitor;

import java.util.concurrent.CancellationException;

/** How a run or a reply ended. */
enum Outcome {
  SUCCEEDED,
  FAILED,
  CANCELLED;

  /** Kotlin's coroutines are cancelled with Java's CancellationException. Null is success. */
  static Outcome of(Throwable error) {
    if (error == null) {
      return SUCCEEDED;
    }
    boolean cancelled =
        error instanceof CancellationException || error instanceof InterruptedException;
    return cancelled ? CANCELLED : FAILED;
  }
}
