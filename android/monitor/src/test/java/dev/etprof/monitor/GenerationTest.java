package dev.etprof.monitor;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.etprof.internal.Trace;
import dev.etprof.internal.WithRecordedModel;
import java.io.File;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.concurrent.CancellationException;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Replies, as the official runner reports them: with an echo, and stats only if all went well. */
class GenerationTest extends WithRecordedModel {
  private static final long MILLIS = 1_000_000;

  private final Probe probe = Probe.of("chat.pte", ByteBuffer.allocate(8), "generate");

  @BeforeEach
  void enable() {
    Monitor.enable();
  }

  private static Trace trace() {
    return Trace.of(Monitor.getData());
  }

  private static void pause(long millis) {
    for (long end = System.nanoTime() + millis * MILLIS; System.nanoTime() < end; ) {
      LockSupport.parkNanos(MILLIS);
    }
  }

  /** The echo of the prompt, 50 ms of work on it, and two tokens. */
  private static void echoAndAnswer(Generation reply) {
    reply.token();
    pause(50);
    reply.token();
    reply.token();
  }

  private static String stats(long firstTokenMillis, long endMillis) {
    long start = 1_700_000_000_000L;
    return String.format(
        "{\"prompt_tokens\": 12, \"generated_tokens\":1,\"inference_start_ms\":%s,"
            + "\"prompt_eval_end_ms\":%s,\"first_token_ms\":%s,\"inference_end_ms\":%s,"
            + "\"text\":\"secret\"}",
        start, start + firstTokenMillis - 1, start + firstTokenMillis, start + endMillis);
  }

  /** Returns how the one reply so far ended, and clears it away. */
  private static String outcome() {
    boolean failed = !trace().values("failed").isEmpty();
    boolean cancelled = !trace().values("cancelled").isEmpty();
    assertEquals(1, Monitor.status().getRunsKept());
    assertFalse(failed && cancelled);
    Monitor.clear();
    return failed ? "failed" : cancelled ? "cancelled" : "finished";
  }

  private void generateAndThrow(int pieces, RuntimeException error) {
    Probe.ReplyWork work =
        reply -> {
          for (int i = 0; i < pieces; i++) {
            reply.token();
          }
          throw error;
        };
    assertThrows(error.getClass(), () -> probe.generate(work));
  }

  @Test
  void theRunnersStatsFinishTheReplyAndGiveItsTimesButNoText() {
    probe.generate(
        reply -> {
          echoAndAnswer(reply);
          reply.stats(stats(41, 45));
        });
    Trace trace = trace();
    assertEquals(41 * MILLIS, trace.sum("first_token_ns"));
    assertEquals(40 * MILLIS, trace.sum("prompt_ns"));
    assertEquals(45 * MILLIS, trace.sum("duration_ns"));
    assertEquals(12, trace.sum("prompt_tokens"));
    assertEquals(2, trace.sum("generated_tokens"));
    assertFalse(trace.trailer().contains("secret"));
    assertEquals("finished", outcome());
  }

  @ParameterizedTest
  @ValueSource(ints = {1, -1})
  void clocksThatJumpInsideTheStatsLeaveTheTimesToOurOwn(int direction) {
    long before = System.nanoTime();
    probe.generate(
        reply -> {
          echoAndAnswer(reply);
          reply.stats(stats(41, 45 + direction * HOURS.toMillis(1)));
        });
    long firstToken = trace().sum("first_token_ns");
    long duration = trace().sum("duration_ns");
    assertTrue(50 * MILLIS <= firstToken && firstToken <= duration, firstToken + ", " + duration);
    assertTrue(duration <= System.nanoTime() - before);
    assertEquals(2, trace().sum("generated_tokens"));
    assertEquals("finished", outcome());
  }

  @Test
  void errorsAfterTokensAreFailuresEvenIfNobodyPassesThemOn() {
    generateAndThrow(3, new IllegalStateException());
    assertEquals("failed", outcome());
    probe.generate(GenerationTest::echoAndAnswer); // As when the app ignores onError.
    assertEquals("failed", outcome());
    try (Generation reply = probe.generation()) {
      reply.token();
      reply.stats("not JSON");
    }
    assertEquals(-1, trace().sum("first_token_ns")); // That piece may have been the echo.
    assertEquals("failed", outcome());
  }

  @Test
  void cancellingIsNoFailureBeforeOrAfterTheFirstToken() {
    for (int pieces : new int[] {0, 3}) {
      generateAndThrow(pieces, new CancellationException());
      assertEquals("cancelled", outcome());
    }
    probe.tagged("chat").generate(reply -> probe.cancelReplies());
    assertEquals("cancelled", outcome());
    probe.generate(
        reply -> {
          probe.cancelReplies();
          reply.stats(stats(1, 1)); // The runner gives its stats after stop() too.
        });
    assertEquals("cancelled", outcome());
    assertTrue(probe.replies.isEmpty());
  }

  @Test
  void withoutStatsTheEchoIsNotTakenForTheFirstToken() {
    Generation reply = probe.generation();
    reply.token();
    pause(500);
    reply.token();
    reply.finish();
    reply.cancel();
    reply.close();
    reply.token();
    reply.close();
    assertTrue(trace().sum("first_token_ns") >= 500 * MILLIS);
    assertEquals(2, trace().sum("pieces"));
    assertEquals("finished", outcome());
  }

  @Test
  void repliesAreRecordedAfterBusyClassifiersHaveUsedTheirQuota(@TempDir File folder)
      throws InterruptedException {
    forgetCapture();
    RemoteProfiling profiling = new RemoteProfiling(folder, trace -> {});
    profiling.apply(Collections.singletonMap("enable_profiling", "true")::get);
    assertTrue(profiling.await(60, SECONDS));
    recorded.run(300);
    for (int i = 0; i < 5; i++) {
      probe.generate(Generation::finish);
    }
    Generation outlivesProfiling = probe.generation();
    profiling.close();
    assertTrue(profiling.await(60, SECONDS));
    assertEquals(105, profiling.status().getRunsRecorded());

    RemoteProfiling next = new RemoteProfiling(folder, trace -> {});
    next.close();
    assertTrue(next.await(60, SECONDS));
    assertEquals(0, next.status().getRunsDied());
    assertEquals(0, next.status().getRunsLost());
    outlivesProfiling.close();
  }
}
