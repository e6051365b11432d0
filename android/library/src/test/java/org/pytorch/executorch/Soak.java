package org.pytorch.executorch;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.etprof.internal.Trace;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** A program for ProcessTest: a million profiled runs, while other threads do everything else. */
final class Soak {
  private static final int RUNS = 1_000_000;
  private static final ProfilingOptions OPTIONS =
      ProfilingOptions.builder().captureBytes(1 << 20).build();

  private final AtomicLong otherRuns = new AtomicLong();
  private final Semaphore warm = new Semaphore(0);
  private volatile boolean done;

  /** Takes a path to write to, and whether to switch or to leave one capture on. */
  public static void main(String[] args) throws Exception {
    new Soak().run(args[0], Boolean.parseBoolean(args[1]));
  }

  private void run(String path, boolean switching) throws Exception {
    ETDump.enableProfiling(OPTIONS);
    List<Runnable> tasks = new ArrayList<>();
    tasks.add(this::infer);
    tasks.add(this::keepLoading);
    tasks.add(repeat(50, () -> ETDump.writeETDump(path)));
    tasks.add(repeat(50, ETDump::getETDumpData));
    if (switching) {
      tasks.add(repeat(30, Soak::switchOffAndOn));
    }
    Checks.together(tasks);
    ProfilingStatus status = ETDump.status();
    assertTrue(otherRuns.get() > 0);
    if (!switching) {
      assertEquals(RUNS + otherRuns.get(), status.getRunsKept() + status.getRunsDropped());
    }
  }

  private void infer() {
    warm.acquireUninterruptibly();
    List<EValue[]> inputs =
        Models.STORAGES.stream()
            .map(storage -> Models.stored(storage, Models.ones(2, 2), Models.ones(2, 2)))
            .toList();
    LongSummaryStatistics early = new LongSummaryStatistics();
    LongSummaryStatistics late = new LongSummaryStatistics();
    try (Module module = Models.load("add")) {
      int profiled = 0;
      while (profiled < RUNS) {
        boolean on = ETDump.isProfilingEnabled();
        assertEquals(2, Models.first(module.forward(inputs.get(profiled % 2))));
        if (on && ++profiled % 20_000 == 0 && profiled > RUNS / 5) {
          (profiled <= RUNS / 2 ? early : late).accept(residentKilobytes());
        }
      }
    } finally {
      done = true;
    }
    String figures = "resident KB after warm-up: " + early + "; in the second half: " + late;
    System.out.println(figures);
    // The smallest allocation, leaked every other run, would add over 6 MB between these averages.
    assertTrue(late.getAverage() - early.getAverage() < 4 * 1024, figures);
  }

  /** A capture keeps rare runs, so memory is level only once these have filled their share. */
  private void keepLoading() {
    try {
      for (int i = 0; i < 300; i++) {
        loadRunAndDestroy();
      }
    } finally {
      warm.release();
    }
    repeat(20, this::loadRunAndDestroy).run();
  }

  private void loadRunAndDestroy() {
    try (Module module = Models.load("mixed_xnnpack")) {
      module.forward(Models.ones(4, 64));
      otherRuns.incrementAndGet();
    }
  }

  private static void switchOffAndOn() {
    ETDump.disableProfiling();
    ETDump.clear();
    ETDump.enableProfiling(OPTIONS);
  }

  private Runnable repeat(int pauseMillis, Runnable action) {
    return () -> {
      while (!done) {
        action.run();
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(pauseMillis));
      }
    };
  }

  private static long residentKilobytes() {
    try (Stream<String> lines = Files.lines(Path.of("/proc/self/status"))) {
      return Trace.numbers(lines.filter(line -> line.startsWith("VmRSS")).findAny().get())[0];
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
