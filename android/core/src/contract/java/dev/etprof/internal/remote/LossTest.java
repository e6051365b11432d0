package dev.etprof.internal.remote;

import static dev.etprof.internal.remote.Fixtures.on;
import static java.util.concurrent.TimeUnit.DAYS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.etprof.internal.FakeMachine;
import dev.etprof.internal.Owner;
import dev.etprof.internal.Settings;
import dev.etprof.internal.Trace;
import dev.etprof.spool.RetryLaterException;
import dev.etprof.spool.Uploader;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Nothing is lost uncounted, and no limit is passed. */
class LossTest extends WithPolicy {
  private Path quotas() {
    return new File(folder, "quotas").toPath();
  }

  @Test
  void runsThatCannotBeSpooledAreKeptAndNotCharged() throws IOException {
    apply(on("max_runs=100", "max_bytes=65536"));
    File obstacle = new File(folder, "traces");
    assertTrue(obstacle.createNewFile());
    runAndStep(60);
    assertTrue(policy.status().getSpool().getLastError().contains("not stored"));
    assertStatus(true, "is true");
    Files.delete(obstacle.toPath());
    runAndStep(60);
    runAndStep(60);
    assertAccount(100, Map.of());
  }

  @Test
  void runsSurviveRunningOutOfMemory() throws IOException {
    apply(on());
    machine.traceWrites = () -> new long[Integer.MAX_VALUE].clone();
    runAndStep(5);
    assertTrue(policy.status().getSpool().getLastError().contains("OutOfMemoryError"));
    machine.traceWrites = () -> {};
    runAndStep(0);
    assertAccount(5, Map.of());
  }

  @Test
  void runsAreGivenUpAndCountedWhenTheDiskNeverRecovers() throws IOException {
    apply(on("max_runs=5"));
    assertTrue(new File(folder, "traces").createNewFile());
    runAndStep(5);
    assertEquals(Policy.STEP_MILLIS, apply(on("max_runs=6")));
    assertStatus(false, "runs wait in memory");
    clocks.pass(Spooler.GIVE_UP_MILLIS);
    policy.tick();
    assertAccount(0, Map.of("not_written", 5L));
    assertStatus(true, "is true");
  }

  @Test
  void theNextLaunchCountsTheRunsThatDiedWithTheApp() throws IOException {
    apply(on());
    runAndStep(2);
    recorded.run(7);
    clocks.pass(Policy.WATCH_MILLIS);
    assertEquals(Policy.WATCH_MILLIS, policy.tick());
    launch(new Caps());
    policy.tick();
    assertAccount(2, Map.of("app_ended", 7L));
    machine.runTasks(10);
    assertEquals(2, policy.status().getRunsUploaded());
  }

  @Test
  void runsSinceTheLastStepAreCountedTooAndTheServerIsToldOnce() throws IOException {
    apply(on());
    recorded.run(7);
    for (int i = 0; i < 2; i++) {
      launch(new Caps());
      policy.tick();
      assertAccount(0, Map.of("app_ended", 7L));
      assertEquals(1, upload().size());
      assertEquals(7, received.get(0).sum("app_ended"));
    }
  }

  @Test
  void fullDisksStrandNoTrace() throws IOException {
    apply(on());
    for (int i = 0; i < 11; i++) {
      runAndStep(2);
    }
    for (int i = 0; i < 2; i++) {
      launch(new Caps());
      machine.diskFull = true;
      policy.tick();
      assertEquals(11, upload().size());
      assertEquals(0, Arrays.stream(traces()).mapToLong(File::length).sum());
      assertEquals(22, policy.status().getRunsUploaded());
      assertEquals(0, policy.status().getSpool().getWaiting());
    }
    machine.diskFull = false;
    policy.tick();
    assertEquals(0, traces().length);
    assertAccount(0, Map.of());
  }

  @Test
  void flushEndsTheBackOffButNotTheWaitThatTheServerAskedFor() throws IOException {
    IOException[] failure = {new IOException("no Wi-Fi")};
    Uploader server = uploader;
    uploader =
        trace -> {
          if (failure[0] != null) {
            throw failure[0];
          }
          server.upload(trace);
        };
    launch(new Caps());
    apply(on());
    runAndStep(1);
    machine.runTasks(20);
    assertTrue(lastDelay() >= 15 * 60_000);
    failure[0] = new RetryLaterException("429", 1, DAYS);
    policy.flush();
    assertEquals(0, lastDelay());
    machine.runTasks(2); // The attempt that was cancelled, and the new one.
    failure[0] = null;
    policy.flush();
    assertTrue(lastDelay() >= DAYS.toMillis(1));
    clocks.pass(DAYS.toMillis(1));
    policy.flush();
    assertEquals(0, lastDelay());
    assertEquals(1, upload().size());
  }

  private long lastDelay() {
    return machine.delays.get(machine.delays.size() - 1);
  }

  @Test
  void killsBetweenCountingAnUploadAndDeletingItCountItOnce() throws IOException {
    apply(on());
    runAndStep(3);
    Path trace = traces()[0].toPath();
    byte[] bytes = Files.readAllBytes(trace);
    machine.runTasks(10);
    Files.write(trace, bytes);
    launch(new Caps());
    policy.tick();
    assertEquals(3, policy.status().getRunsUploaded());
    assertAccount(0, Map.of());
  }

  @ParameterizedTest
  @EnumSource(names = {"ADB", "APP"})
  void runsAreSpooledWhenAnotherTakesTheCapture(Owner.Rank rank) throws IOException {
    apply(on());
    recorded.run(4);
    new Owner(CAPTURE, rank).start(new Settings());
    recorded.run(9);
    policy.tick();
    assertAccount(4, Map.of());
    assertEquals(9, CAPTURE.status().runsKept);
  }

  @Test
  void runsThatTheAppClearsAreCounted() throws IOException {
    apply(on());
    recorded.run(4);
    CAPTURE.clear();
    runAndStep(1);
    assertAccount(1, Map.of("cleared", 4L));
  }

  @Test
  void tracesAreCutToTheSpoolAndEvictionsAreCounted() throws IOException {
    launch(new Caps().withSpoolBytes(4096).withRunsPerDay(9999));
    apply(on("max_runs=9999"));
    runAndStep(2000);
    long kept = spooledRuns();
    assertTrue(kept > 20 && traces()[0].length() <= 4096, kept + " runs");
    assertAccount(kept, Map.of("spool_full", 2000 - kept));
    runAndStep(1);
    assertAccount(1, Map.of("spool_full", 2000L));
  }

  @Test
  void countsAreSpooledEvenIfNoRunWasSlow() throws IOException {
    apply(on("slower_than_ms=600000"));
    recorded.run(30);
    clocks.pass(Policy.STEP_MILLIS);
    policy.tick();
    assertEquals(0, traces().length);
    clocks.pass(Policy.COUNTS_MILLIS);
    policy.tick();
    Trace counts = Fixtures.read(traces()[0]);
    assertEquals(30, counts.runsTimed());
    assertEquals(0, counts.inferences());
    runAndStep(0);
    assertEquals(1, traces().length);
    recorded.run(1);
    apply(Map.of());
    assertEquals(2, traces().length);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void shapesLeaveOnlyIfTheAppAllows(boolean allowed) throws IOException {
    launch(allowed ? new Caps().withShapes(true) : new Caps());
    apply(on());
    runAndStep(1);
    assertEquals(allowed, Fixtures.read(traces()[0]).trailer().contains("[2,2]"));
  }

  @Test
  void theSecondOnOneFolderStaysOffUntilTheFirstHasGone() throws IOException {
    apply(on("max_runs=10"));
    runAndStep(6);
    FakeMachine first = machine;
    machine = new FakeMachine(clocks);
    Policy second = new Policy(machine, CAPTURE, folder, trace -> {}, new Caps());
    assertEquals(Policy.STEP_MILLIS, second.apply(new Request(on("max_runs=10")::get)));
    assertTrue(second.status().getReason().contains("another process"));
    assertTrue(machine.tasks.isEmpty());
    policy.close();
    first.die();
    policy = second;
    policy.tick();
    runAndStep(50);
    assertAccount(10, Map.of());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void clocksThatGoBackAndReturnGrantNoQuota(boolean reboots) throws IOException {
    for (int i = 0; i < 8; i++) {
      launch(new Caps().withRunsPerDay(7));
      apply(on("duration_s=999999"));
      runAndStep(50);
      clocks.wall += DAYS.toMillis(i % 2 == 0 ? -2 : 2);
      if (reboots) {
        clocks.reboot();
      }
    }
    assertEquals(4, spooledRuns()); // One model may use half of the day's runs.
    clocks.pass(DAYS.toMillis(1));
    clocks.reboot();
    launch(new Caps().withRunsPerDay(7));
    apply(on("duration_s=999999"));
    assertStatus(true, "is true");
  }

  @Test
  void returningToAnEarlierRequestGivesItNoNewQuota() throws IOException {
    for (int i = 0; i < 6; i++) {
      launch(new Caps());
      apply(on("max_runs=" + (3 + i % 2)));
      runAndStep(10);
    }
    assertEquals(3 + 4, spooledRuns());
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void sixDamagedBytesAnywhereGrantNoQuota(int version) throws IOException {
    // Each sample has used 4 runs of its day.
    byte[] sound = Files.readAllBytes(Fixtures.FORMATS.resolve("quotas/v" + version + ".bin"));
    for (int at = 0; at + 6 <= sound.length; at++) {
      byte[] damaged = sound.clone();
      Arrays.fill(damaged, at, at + 6, (byte) 0xff);
      launch(new Caps().withRunsPerDay(4));
      Files.write(quotas(), damaged);
      apply(on("max_runs=10"));
      assertFalse(policy.status().isRecording(), "at byte " + at);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void resumesFromTheStoredSamplesOfQuotas(int version) throws IOException {
    // They stand at the clock's start, after 4 runs of this request.
    Files.copy(Fixtures.FORMATS.resolve("quotas/v" + version + ".bin"), quotas());
    apply(on("max_runs=10"));
    runAndStep(100);
    assertEquals(6, spooledRuns());
  }

  @Test
  void tracesThatTheFirstReleaseSpooledAreUploaded() throws IOException {
    Path traces = Files.createDirectory(folder.toPath().resolve("traces"));
    Files.write(traces.resolve("01b8dac5b4004f3a9c1d2e3f40516273.etdump.gz"), new byte[99]);
    uploader = trace -> {};
    launch(new Caps());
    policy.tick();
    machine.runTasks(10);
    assertEquals(1, policy.status().getSpool().getUploaded());
    assertAccount(0, Map.of());
  }
}
