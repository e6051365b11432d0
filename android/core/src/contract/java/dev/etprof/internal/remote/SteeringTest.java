package dev.etprof.internal.remote;

import static dev.etprof.internal.remote.Fixtures.on;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.etprof.internal.WithRecordedModel;
import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What is behind RemoteProfiling, with its real threads and clock. */
class SteeringTest extends WithRecordedModel {
  @TempDir File folder;
  private final Semaphore uploadedRuns = new Semaphore(0);
  private Steering profiling;

  @BeforeEach
  void launch() {
    profiling =
        new Steering(
            CAPTURE,
            folder,
            trace -> uploadedRuns.release((int) Fixtures.read(trace).inferences()),
            new Caps().withRunsPerDay(100_000));
  }

  @AfterEach
  void tearDown() throws InterruptedException {
    profiling.close();
    settle();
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
    recorded.run(50);
    profiling.flush();
    assertUploaded(50);
    assertEquals(RemoteKey.values().length, read.size());
  }

  @Test
  void flushingDuringInferenceUploadsEachRunOnce() throws InterruptedException {
    profiling.apply(on("max_runs=100000")::get);
    settle();
    var inference = CompletableFuture.runAsync(() -> recorded.run(10_000));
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
    recorded.run(3);
    assertUploaded(3);
    assertFalse(CAPTURE.status().enabled);
  }

  @Test
  void closingKeepsTheLastRunsForTheNextLaunch() throws InterruptedException {
    profiling.apply(on()::get);
    settle();
    recorded.run(3);
    profiling.close();
    profiling.close();
    profiling.apply(on()::get);
    settle();
    assertEquals(
        "off: closed by the app (runs: 3 recorded, 0 uploaded, 3 waiting, 0 died, 0 lost;"
            + " traces waiting: 1)",
        profiling.status().toString());
    launch();
    assertUploaded(3);
  }

  @Test
  void theQuotaHoldsWhenOneIsClosedAndTheNextStartsAtOnce() throws InterruptedException {
    for (int i = 0; i < 4; i++) {
      profiling.apply(on("max_runs=100")::get);
      settle();
      assertEquals(i >= 2, profiling.status().getReason().contains("quota of runs is used up"));
      recorded.run(60);
      profiling.close();
      launch();
    }
    settle();
    for (int i = 0; i < 6000 && profiling.status().getRunsWaiting() > 0; i++) {
      Thread.sleep(10);
    }
    assertEquals(100, profiling.status().getRunsRecorded());
    assertEquals(100, profiling.status().getRunsUploaded());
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
    assertFalse(CAPTURE.status().enabled);
  }
}
