package dev.etprof.monitor;

import dev.etprof.internal.TrailerKeys;

/**
 * A run that has begun, and that any thread may end. Its time is all that passes until then, also
 * while a coroutine is suspended. In Kotlin:
 *
 * <pre>{@code
 * val run = probe.tagged("camera").begin(shape)
 * val result = runCatching { withContext(Dispatchers.Default) { module.forward(input) } }
 * run.end(result.exceptionOrNull())
 * return result.getOrThrow()
 * }</pre>
 */
public final class PendingRun {
  private final Probe probe;
  private final String tag;
  private final long[][] shapes;

  /** Null once it has ended. */
  private Span span;

  PendingRun(Probe probe, String tag, long[][] shapes) {
    this.probe = probe;
    this.tag = tag;
    // The caller may use its arrays again before the run ends.
    this.shapes = shapes == null || probe.recorder.active == null ? null : shapes.clone();
    for (int i = 0; this.shapes != null && i < this.shapes.length; i++) {
      this.shapes[i] = this.shapes[i] == null ? null : this.shapes[i].clone();
    }
    span = new Span(probe, tag, this.shapes, TrailerKeys.JOURNAL_STATE_RUN);
  }

  /**
   * Ends the run. Call it whatever is thrown: a run that is never ended is reported as having died
   * with the process. Later calls do nothing.
   *
   * @param error null if the run succeeded. With a CancellationException, as a cancelled coroutine
   *     throws, or an InterruptedException, the run is only counted, as cancelled. With anything
   *     else it is kept as failed
   */
  public synchronized void end(Throwable error) {
    if (span != null) {
      probe.end(tag, span.token, null, shapes, Outcome.of(error));
      span.markSlice(false);
      span = null;
    }
  }
}
