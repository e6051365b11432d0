package org.pytorch.executorch;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.pytorch.executorch.Checks.assertMentions;

import dev.etprof.internal.Trace;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Seeded random calls from several threads, on `counter`, whose answer is its number of runs. */
@ExtendWith(Checks.NoCapture.class)
class RandomSequenceTest {
  private static final int THREADS = 4;
  private static final EValue ONE = Models.ones(4);

  @TempDir Path folder;

  /** A module, and every answer that it has given. */
  private record Counter(Module module, Set<Integer> answers) {
    Counter() {
      this(Models.load("counter"), ConcurrentHashMap.newKeySet());
    }

    int run() {
      int answer = (int) Models.first(module.forward(ONE));
      assertTrue(answers.add(answer), "two runs gave the same answer");
      return answer;
    }
  }

  /** What the contract says the library holds, checked against it after every call. */
  private static final class Expected {
    final List<Counter> counters = new ArrayList<>(List.of(new Counter()));
    final Set<Module> destroyed = new HashSet<>();
    final List<Long> captured = new ArrayList<>();
    boolean enabled;

    void step(Random random, Path file) throws IOException {
      Counter counter = counters.get(Math.max(0, counters.size() - 1 - random.nextInt(3)));
      switch (random.nextInt(12)) {
        case 0 -> {
          counters.add(new Counter());
          capture(-1);
        }
        case 1 -> {
          counter.module().destroy();
          destroyed.add(counter.module());
        }
        case 2 -> {
          enabled = ETDump.enableProfiling();
          captured.clear();
        }
        case 3 -> {
          ETDump.disableProfiling();
          enabled = false;
        }
        case 4 -> {
          ETDump.clear();
          captured.clear();
        }
        case 5 -> {
          assertEquals(!captured.isEmpty(), ETDump.writeETDump(file.toString()));
          if (!captured.isEmpty()) {
            assertArrayEquals(ETDump.getETDumpData(), Files.readAllBytes(file));
          }
        }
        default -> run(counter);
      }
      check();
    }

    private void run(Counter counter) {
      if (destroyed.contains(counter.module())) {
        assertThrows(IllegalStateException.class, counter::run);
      } else {
        int earlier = counter.answers().size();
        assertEquals(earlier + 1, counter.run());
        capture(earlier);
      }
    }

    private void capture(long sequence) {
      if (enabled) {
        captured.add(sequence);
      }
    }

    private void check() {
      assertEquals(enabled, ETDump.isProfilingEnabled());
      assertEquals(captured.stream().filter(s -> s >= 0).count(), ETDump.status().getRunsKept());
      byte[] trace = ETDump.getETDumpData();
      long[] sequence = trace == null ? new long[0] : Trace.of(trace).sequence();
      assertEquals(captured, Arrays.stream(sequence).boxed().toList());
    }
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void takingTurnsTheThreadsSeeExactlyWhatTheContractSays(long seed) throws Exception {
    Random random = new Random(seed);
    Expected expected = new Expected();
    var threads = Stream.generate(Executors::newSingleThreadExecutor).limit(THREADS).toList();
    Callable<Void> step =
        () -> {
          expected.step(random, folder.resolve("trace"));
          return null;
        };
    try {
      for (int i = 0; i < 600; i++) {
        threads.get(random.nextInt(THREADS)).submit(step).get();
      }
    } finally {
      threads.forEach(ExecutorService::shutdown);
      expected.counters.forEach(counter -> counter.module().destroy());
    }
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void racingTheyLoseNoRunAndEveryTraceIsWhole(long seed) throws Exception {
    List<Counter> counters = new CopyOnWriteArrayList<>(List.of(new Counter()));
    List<Runnable> threads = new ArrayList<>();
    for (int thread = 0; thread < THREADS; thread++) {
      Random random = new Random(seed * THREADS + thread);
      threads.add(() -> IntStream.range(0, 1000).forEach(i -> race(random, counters)));
    }
    try {
      Checks.together(threads);
    } finally {
      counters.forEach(counter -> counter.module().destroy());
    }
    for (Counter counter : counters) {
      Set<Integer> answers = counter.answers();
      assertEquals(answers.size(), answers.stream().max(Integer::compare).orElse(0));
    }
    assertTrue(counters.stream().mapToInt(counter -> counter.answers().size()).sum() > 1000);
  }

  private void race(Random random, List<Counter> counters) {
    Counter counter = counters.get(Math.max(0, counters.size() - 1 - random.nextInt(3)));
    Path file = folder.resolve("trace");
    try {
      switch (random.nextInt(40)) {
        case 0, 1 -> counters.add(new Counter());
        case 2 -> counter.module().destroy();
        case 3, 4 -> assertTrue(ETDump.enableProfiling());
        case 5 -> ETDump.disableProfiling();
        case 6 -> ETDump.clear();
        case 7 -> {
          if (!ETDump.status().isEmpty() && ETDump.writeETDump(file.toString())) {
            assertTrue(Trace.of(Files.readAllBytes(file)).sequence().length > 0);
          }
        }
        default -> counter.run();
      }
    } catch (IllegalStateException e) {
      assertMentions(e.getMessage(), "destroyed");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
