package dev.etprof.monitor;

import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Times one reply of a language model. It is never given the text.
 *
 * <pre>{@code
 * try (Generation reply = probe.generation()) {
 *   llm.generate(prompt, callback);  // calls reply.token() in onResult, reply.stats() in onStats
 * }
 * }</pre>
 *
 * <p>Any thread may call any method. Calls after {@link #close} do nothing.
 */
public final class Generation implements AutoCloseable {
  private final JavaRecorder recorder;

  /** Null if it is not timed, or is closed. */
  private Reply reply;

  private boolean hasStats;

  Generation(JavaRecorder recorder, Origin origin, long start) {
    this.recorder = recorder;
    reply = start == 0 ? null : new Reply(origin, Caller.current().tag, start);
  }

  /** Call it for each piece of the reply, as in {@code LlmCallback.onResult}. */
  public synchronized void token() {
    if (reply != null && reply.pieces++ == 0 && reply.firstTokenNanos < 0) {
      reply.firstTokenNanos = Timeline.now() - reply.start;
    }
  }

  /**
   * Takes the counts and times in the JSON that {@code LlmCallback.onStats} gives. They replace our
   * own, since a piece may be several tokens, or the echo of the prompt. Anything else is ignored.
   */
  public synchronized void stats(String json) {
    if (reply == null || json == null) {
      return;
    }
    long generated = number(json, "generated_tokens");
    hasStats |= generated >= 0;
    // The runner leaves out the first token, which comes from the prompt's own pass.
    reply.generatedTokens = generated < 0 ? -1 : generated + 1;
    reply.promptTokens = number(json, "prompt_tokens");
    long start = number(json, "inference_start_ms");
    long end = number(json, "inference_end_ms");
    long firstToken = nanosInto(start, number(json, "first_token_ms"), end);
    reply.promptNanos = nanosInto(start, number(json, "prompt_eval_end_ms"), end);
    if (firstToken >= 0 && end > start) {
      reply.firstTokenNanos = firstToken;
      reply.durationNanos = nanosInto(start, end, end);
    }
  }

  /** Marks the reply as failed. One that ends with no piece and no stats is marked so by itself. */
  public synchronized void fail() {
    if (reply != null) {
      reply.failed = true;
    }
  }

  /** Ends the reply and records it. */
  @Override
  public synchronized void close() {
    if (reply != null) {
      if (reply.durationNanos < 0) {
        reply.durationNanos = Timeline.now() - reply.start;
      }
      reply.failed |= reply.pieces == 0 && !hasStats;
      recorder.addReply(reply);
      reply = null;
    }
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
