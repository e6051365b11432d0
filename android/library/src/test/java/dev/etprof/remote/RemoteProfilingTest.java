package dev.etprof.remote;

import static dev.etprof.remote.Fixtures.on;
import static dev.etprof.remote.Fixtures.run;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.pytorch.executorch.CaptureOwner;
import org.pytorch.executorch.ETDump;
import org.pytorch.executorch.Module;

/** The public class, with its real threads and clock. */
class RemoteProfilingTest {
  @TempDir File folder;
  private final Semaphore uploadedRuns = new Semaphore(0);
  private Module add;
  private RemoteProfiling profiling;

  @BeforeEach
  void setUp() {
    CaptureOwner.APP.release();
    add = Fixtures.loadAdd();
    launch();
  }

  private void launch() {
    profiling =
        new RemoteProfiling(
            folder,
            trace -> uploadedRuns.release((int) Fixtures.runsIn(trace)),
            new Limits().withMaxRunsPerDay(100_000));
  }

  @AfterEach
  void tearDown() throws InterruptedException {
    profiling.close();
    settle();
    add.destroy();
  }

  private void settle() throws InterruptedException {
    assertTrue(profiling.await(60, SECONDS));
  }

  private void assertUploaded(int runs) throws InterruptedException {
    assertTrue(uploadedRuns.tryAcquire(runs, 60, SECONDS), profiling.status().toString());
    for (int i = 0; i < 6000 && profiling.status().getSpool().getWaiting() > 0; i++) {
      Thread.sleep(10);
    }
    assertEquals(0, uploadedRuns.availablePermits());
  }

  @Test
  void valuesAreReadOnceWhenApplied() throws InterruptedException {
    List<String> read = new ArrayList<>();
    profiling.apply(
        key -> {
          read.add(key);
          return on().get(key);
        });
    assertEquals(RemoteKey.values().length, read.size());
    settle();
    run(add, 50);
    profiling.flush();
    assertUploaded(50);
    assertEquals(RemoteKey.values().length, read.size());
  }

  @Test
  void flushingDuringInferenceUploadsEachRunOnce() throws InterruptedException {
    profiling.apply(on("max_runs=100000")::get);
    settle();
    var inference = CompletableFuture.runAsync(() -> run(add, 10_000));
    while (!inference.isDone()) {
      profiling.flush();
      settle();
    }
    profiling.flush();
    assertUploaded(10_000);
  }

  @Test
  void theTimerSpoolsTheRunsWhenTheTimeIsUp() throws InterruptedException {
    profiling.apply(on("duration_s=2")::get);
    settle();
    run(add, 3);
    assertUploaded(3);
    assertFalse(ETDump.isProfilingEnabled());
  }

  @Test
  void closingKeepsTheLastRunsForTheNextLaunch() throws InterruptedException {
    profiling.apply(on()::get);
    settle();
    run(add, 3);
    profiling.close();
    profiling.close();
    profiling.apply(on()::get);
    settle();
    assertEquals(
        "off: closed by the app (1 waiting, 0 uploaded, 0 evicted, 0 lost)",
        profiling.status().toString());
    launch();
    assertUploaded(3);
  }

  @Test
  void sourcesThatThrowMeanOff() throws InterruptedException {
    profiling.apply(on()::get);
    profiling.apply(
        key -> {
          throw new IllegalStateException("not ready");
        });
    settle();
    assertTrue(profiling.status().getReason().contains("not ready"));
    assertFalse(ETDump.isProfilingEnabled());
  }
}
