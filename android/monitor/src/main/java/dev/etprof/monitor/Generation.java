package dev.etprof.monitor;

import dev.etprof.internal.TrailerKeys;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Times one reply of a language model. It is never given the text.
 *
 * <pre>{@code
 * // The callback calls reply.token() in onResult, and reply.stats(json) in onStats.
 * probe.generate(reply -> llm.generate(prompt, callbackFor(reply)));
 * }</pre>
 *
 * <p>A reply has <b>finished</b> once it is given the runner's {@link #stats}, or {@link #finish}
 * is called. It is <b>cancelled</b> by {@link #cancel}, or by a CancellationException. In any other
 * case it has <b>failed</b>, so an error that nobody passes on does not count as a success.
 *
 * <p>Any thread may call any method. Calls after {@link #close} do nothing.
 */
public final class Generation implements AutoCloseable {
  /** The runner's times are whole milliseconds. */
  private static final long ROUNDING_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

  /** If the wall clock moves by more than this against ours, it was set or the phone slept. */
  private static final long CLOCK_JUMP_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  private final Probe probe;
  private final long startWallMillis = System.currentTimeMillis();

  /** Null once it is closed. */
  private Span span;

  /** Null if it is not timed, or is closed. */
  private Reply reply;

  // When the first two pieces came, from the reply's start and by our own clock.
  private long firstPieceNanos;
  private long secondPieceNanos;

  Generation(Probe probe, String tag) {
    this.probe = probe;
    span = new Span(probe, tag, null, TrailerKeys.JOURNAL_STATE_GENERATION);
    if ((span.token & Token.IS_TIMED) != 0) {
      reply = new Reply(probe.origin, tag, Token.start(span.token, Timeline.now()));
      probe.replies.add(this);
    }
  }

  /** Call it for each piece of the reply, as in {@code LlmCallback.onResult}. */
  public synchronized void token() {
    if (reply != null && ++reply.pieces <= 2) {
      secondPieceNanos = elapsed();
      firstPieceNanos = reply.pieces == 1 ? secondPieceNanos : firstPieceNanos;
    }
  }

  /**
   * Takes the JSON that {@code LlmCallback.onStats} gives, which also finishes the reply. Its
   * counts replace ours, since a piece may be several tokens or the echo of the prompt. So do its
   * times, unless the wall clock that they are read from has jumped. Any other text is ignored.
   */
  public synchronized void stats(String json) {
    long generated = reply == null || json == null ? -1 : number(json, "generated_tokens");
    if (generated < 0) {
      return;
    }
    finish();
    // The runner leaves out the first token, which comes from the prompt's own pass.
    reply.generatedTokens = generated + 1;
    reply.promptTokens = number(json, "prompt_tokens");
    long start = number(json, "inference_start_ms");
    long end = number(json, "inference_end_ms");
    long firstToken = nanosInto(start, number(json, "first_token_ms"), end);
    long duration = nanosInto(start, end, end);
    long byWall = TimeUnit.MILLISECONDS.toNanos(System.currentTimeMillis() - startWallMillis);
    boolean hasJumped =
        duration > elapsed() + ROUNDING_NANOS || Math.abs(byWall - elapsed()) > CLOCK_JUMP_NANOS;
    if (firstToken >= 0 && duration > 0 && !hasJumped) {
      reply.firstTokenNanos = firstToken;
      reply.durationNanos = duration;
      reply.promptNanos = nanosInto(start, number(json, "prompt_eval_end_ms"), end);
    }
  }

  /** Marks the reply as finished, for a runner that gives no stats, unless it ended otherwise. */
  public synchronized void finish() {
    settle(Outcome.SUCCEEDED);
  }

  /** Marks the reply as failed, unless it was cancelled. */
  public synchronized void fail() {
    if (reply != null && reply.outcome == Outcome.SUCCEEDED) {
      reply.outcome = Outcome.FAILED;
    }
    settle(Outcome.FAILED);
  }

  /** Marks the reply as stopped by the app or its user, unless it has finished or failed. */
  public synchronized void cancel() {
    settle(Outcome.CANCELLED);
  }

  /**
   * Closes the reply, given what its work threw.
   *
   * @param error null if nothing was thrown. A CancellationException or an InterruptedException
   *     cancels the reply, and anything else fails it, unless it has already finished
   */
  public synchronized void end(Throwable error) {
    if (error != null) {
      settle(Outcome.of(error));
    }
    close();
  }

  /** Ends the reply and records it. */
  @Override
  public synchronized void close() {
    if (span == null) {
      return;
    }
    settle(Thread.currentThread().isInterrupted() ? Outcome.CANCELLED : Outcome.FAILED);
    probe.recorder.endNotes(span.token);
    if (reply != null) {
      if (reply.firstTokenNanos < 0) {
        reply.firstTokenNanos = firstTokenByOwnClock();
      }
      probe.replies.remove(this);
      probe.recorder.addReply(reply);
    }
    span.markSlice(false);
    span = null;
    reply = null;
  }

  /** Sets the reply's outcome and duration, unless an earlier call has set them. */
  private void settle(Outcome outcome) {
    if (reply != null && reply.outcome == null) {
      reply.outcome = outcome;
      reply.durationNanos = elapsed();
    }
  }

  /**
   * By default the official runner first echoes the prompt, before it has computed anything. A real
   * first token waits for the prompt's pass, which takes no less than the step to the second. So a
   * first piece that came much sooner than the second one followed was the echo.
   */
  private long firstTokenByOwnClock() {
    if (reply.pieces < 2) {
      boolean isToken = reply.pieces == 1 && reply.outcome == Outcome.SUCCEEDED;
      return isToken ? Math.min(firstPieceNanos, reply.durationNanos) : -1;
    }
    boolean hasExtraPiece = reply.generatedTokens >= 0 && reply.pieces > reply.generatedTokens;
    boolean echoes = hasExtraPiece || secondPieceNanos - firstPieceNanos > 2 * firstPieceNanos;
    long nanos = echoes ? secondPieceNanos : firstPieceNanos;
    return nanos <= reply.durationNanos ? nanos : -1;
  }

  private long elapsed() {
    return Timeline.now() - reply.start;
  }

  /** Returns -1 if the key is absent. */
  private static long number(String json, String key) {
    Matcher found = Pattern.compile('"' + key + "\"\\s*:\\s*([0-9]{1,15})\\b").matcher(json);
    return found.find() ? Long.parseLong(found.group(1)) : -1;
  }

  /** Returns -1 unless the times are in order, as they may not be if the clock was set. */
  private static long nanosInto(long start, long moment, long end) {
    boolean ordered = start >= 0 && start <= moment && moment <= end;
    return ordered ? TimeUnit.MILLISECONDS.toNanos(moment - start) : -1;
  }
}
