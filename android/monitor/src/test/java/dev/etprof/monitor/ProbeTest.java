package dev.etprof.monitor;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.management.ThreadMXBean;
import dev.etprof.internal.Trace;
import dev.etprof.internal.TrailerKeys;
import dev.etprof.internal.WithRecordedModel;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What only the monitor has. The contract suite covers the rest. */
class ProbeTest extends WithRecordedModel {
  private final Probe probe = probeOf("model.pte");

  private static Probe probeOf(String name) {
    return Probe.of(name, ByteBuffer.allocate(8), "forward");
  }

  private static Trace trace() {
    return Trace.of(Monitor.getData());
  }

  @AfterEach
  void forgetTag() {
    Monitor.setTag(null);
  }

  @Test
  void resultsAndErrorsPassThroughUnchanged() {
    Error error = new StackOverflowError();
    Probe.Work<Object> failing =
        () -> {
          throw error;
        };
    for (int on = 0; on < 2; on++) {
      assertEquals("result", probe.measure(() -> "result"));
      assertSame(error, assertThrows(Error.class, () -> probe.measure(failing)));
      assertEquals(2 * on, Monitor.status().getRunsKept());
      Monitor.enable();
    }
  }

  @Test
  void runsBelongToTheCaptureInWhichTheyBegan() {
    Monitor.enable();
    long start = probe.start();
    Monitor.enable();
    probe.stop(start);
    assertNull(Monitor.getData());
    start = probe.start();
    Monitor.disable();
    probe.stop(start);
    assertArrayEquals(new long[] {1}, trace().sequence());
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1000, 200_000, 700_000})
  void filesAndBuffersHaveTheSameFingerprint(int size, @TempDir Path folder) throws IOException {
    byte[] bytes = new byte[size + 3];
    new Random(size).nextBytes(bytes);
    Path file = Files.write(folder.resolve("m.pte"), Arrays.copyOfRange(bytes, 3, size + 3));
    ByteBuffer buffer = ByteBuffer.wrap(bytes).position(3);
    assertEquals(Probe.of(file.toString(), "f").origin, Probe.of("m.pte", buffer, "f").origin);
    assertEquals(3, buffer.position());
  }

  @Test
  void missingFilesCostOnlyTheFingerprint() {
    Monitor.enable();
    Probe.of("/no/such/folder/m.pte", "forward").measure(() -> null);
    assertEquals(List.of("m.pte"), trace().values("model"));
    assertEquals(List.of(), trace().values("fingerprint"));
  }

  @Test
  void shapesMayBeScalarsNoTensorsOrTooMany() {
    Monitor.enable();
    probe.stop(probe.start(), new long[][] {{}, null, {7}});
    assertTrue(trace().trailer().contains("\"shapes\":[[],null,[7]]"));
    Monitor.clear();
    probe.stop(probe.start(), new long[TrailerKeys.MAX_SHAPE_NUMBERS]);
    assertFalse(trace().trailer().contains("shapes"));
  }

  @Test
  void methodsPastTheLimitAreCounted() {
    Monitor.enable();
    for (int i = 0; i < 1005; i++) {
      Probe.of(i + ".pte", ByteBuffer.allocate(i), "forward").measure(() -> null);
    }
    assertEquals(TrailerKeys.MAX_METHODS, trace().values("model").size());
    assertEquals(5, trace().sum("dropped_runs"));
    assertEquals(1005, trace().runsTimed());
  }

  @Test
  void fullCapturesAlwaysTakeFromTheMostCommon() {
    Monitor.enable(MonitorOptions.builder().captureBytes(64 << 10).build());
    Random random = new Random(1);
    for (int i = 0; i < 20_000; i++) {
      probe.stop(probe.start(), new long[] {Math.min(7, (int) -Math.log(random.nextDouble()))});
    }
    long[] held = new long[8];
    Arrays.stream(trace().column("context")).forEach(context -> held[(int) context]++);
    held[0]--; // The first run has a queue of its own.
    List<String> dropped = trace().values("dropped");
    long most = Arrays.stream(held).max().getAsLong();
    for (int i = 0; i < held.length; i++) {
      assertTrue(dropped.get(i).equals("0") || held[i] >= most - 1, Arrays.toString(held));
    }
    assertEquals(256, trace().inferences());
    assertEquals(256, Arrays.stream(trace().sequence()).distinct().count());
  }

  @Test
  void threadsLoseNoRunAndShareNoNumber() {
    Monitor.enable();
    IntStream.range(0, 10_000).parallel().forEach(i -> probe.measure(() -> i));
    assertEquals(10_000, Arrays.stream(trace().sequence()).distinct().count());
  }

  @Test
  void startAndStopAllocateNothing() {
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    long[] shape = {1, 128};
    Monitor.enable();
    Monitor.setTag("search");
    long[] allocated = new long[3];
    for (int round = 0; round < allocated.length; round++) {
      long before = threads.getCurrentThreadAllocatedBytes();
      for (int i = 0; i < 50_000; i++) {
        probe.stop(probe.start(), shape);
      }
      allocated[round] = threads.getCurrentThreadAllocatedBytes() - before;
    }
    // The first round meets the context, and the JIT may resolve a constant in another.
    assertEquals(0, Math.min(allocated[1], allocated[2]));
  }

  @Test
  void taggedProbesIgnoreTheThreadsTagAndShareTheCountOfRuns() {
    Monitor.enable();
    Monitor.setTag("thread");
    probe.tagged("own").measure(() -> null);
    probe.tagged(null).measure(() -> null);
    probe.measure(() -> null);
    assertEquals(Arrays.asList("own", "thread"), trace().values("tag"));
    assertArrayEquals(new long[] {0, 1, 2}, trace().sequence());
    assertArrayEquals(new long[] {0, 1, 2}, trace().column("context"));
  }

  @Test
  void pendingRunsKeepTheirTagAndShapesAcrossThreadsAndEndOnce() {
    Monitor.enable();
    Monitor.setTag("where it began");
    long[] shape = {1, 7};
    PendingRun run = probe.begin(shape);
    shape[1] = 9;
    Monitor.setTag("later");
    CompletableFuture.runAsync(() -> run.end(null)).join();
    run.end(new IllegalStateException());
    assertEquals(Arrays.asList("where it began"), trace().values("tag"));
    assertTrue(trace().trailer().contains("[[1,7]]"));
    assertArrayEquals(new long[] {0}, trace().column("error"));
  }

  @Test
  void cancelledRunsAreCountedAndAreNoFailures() {
    Monitor.enable();
    probe.begin().end(new CancellationException());
    Probe.Work<Object> cancelled =
        () -> {
          throw new CancellationException();
        };
    assertThrows(CancellationException.class, () -> probe.measure(cancelled));
    probe.begin().end(new IllegalStateException());
    assertEquals(2, trace().sum("cancelled"));
    assertEquals(1, trace().sum("failed"));
    assertEquals(1, trace().runsTimed());
  }

  @Test
  void tokensHoldStartsHoweverOldTheProcessIs() {
    for (long start : new long[] {1, (1L << 55) - 1, 1L << 55, 1L << 60}) {
      assertEquals(start, Token.start(Token.timed(start) | Token.SLOT, start + 1_000_000));
    }
  }
}
