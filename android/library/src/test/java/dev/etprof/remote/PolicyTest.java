package dev.etprof.remote;

import static dev.etprof.remote.Fixtures.on;
import static dev.etprof.remote.Fixtures.run;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.HOURS;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.etprof.spool.Spool;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Instant;
import java.util.Arrays;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.pytorch.executorch.CaptureOwner;
import org.pytorch.executorch.ETDump;
import org.pytorch.executorch.Module;
import org.pytorch.executorch.ProfilingOptions;
import org.pytorch.executorch.ProfilingOptions.Level;

/** The policy over the real recorder, with a wall clock that the test moves. */
class PolicyTest {
  @TempDir File folder;
  private long now = Instant.parse("2030-01-01T00:00:00Z").toEpochMilli();
  private Module add;
  private Policy policy;

  @BeforeEach
  void setUp() {
    launch(new Limits());
    add = Fixtures.loadAdd();
  }

  @AfterEach
  void tearDown() {
    add.destroy();
    forgetCapture();
  }

  private static void forgetCapture() {
    Arrays.stream(CaptureOwner.values()).forEach(CaptureOwner::release);
  }

  /** As after the death of the app: only the folder is left. */
  private void launch(Limits limits) {
    forgetCapture();
    Spool spool = new Spool(new File(folder, "traces"), 1 << 24, PolicyTest::offline);
    spool.close();
    policy = new Policy(new File(folder, "quotas"), spool, limits);
  }

  private static void offline(File trace) throws IOException {
    throw new IOException("offline");
  }

  private long apply(Map<String, String> values) {
    return policy.step(new Request(values::get), now);
  }

  private long runAndStep(int runs) {
    run(add, runs);
    return policy.step(null, now);
  }

  private File[] traces() {
    File[] traces = new File(folder, "traces").listFiles();
    return traces == null ? new File[0] : traces;
  }

  private long spooledRuns() throws IOException {
    long runs = 0;
    for (File trace : traces()) {
      runs += Fixtures.runsIn(trace);
    }
    return runs;
  }

  private void assertStatus(boolean recording, String words) {
    RemoteStatus status = policy.status();
    assertTrue(status.getReason().contains(words), status.toString());
    assertEquals(recording, status.isRecording());
    assertEquals(recording, CaptureOwner.REMOTE.status() != null && ETDump.isProfilingEnabled());
  }

  @Test
  void offTouchesNothingAndNeedsNoTimer() {
    assertStatus(false, "no values");
    assertEquals(Policy.NEVER, apply(Map.of()));
    assertStatus(false, "enable_profiling is not set");
    assertEquals(0, folder.list().length);
  }

  @Test
  void theSwitchAloneRecordsWithinDefaults() throws IOException {
    apply(on());
    assertStatus(true, "defaults stand in for [etprof_format, etprof_level");
    run(add, 150);
    assertStatus(false, "reached its maxRuns");
    assertEquals(Policy.NEVER, runAndStep(0));
    assertStatus(false, "quota of runs");
    assertEquals(100, spooledRuns());
  }

  @Test
  void offOrMalformedStopsItAndSpoolsTheLastRuns() throws IOException {
    apply(on());
    run(add, 2);
    apply(Map.of("enable_profiling", "false"));
    assertStatus(false, "enable_profiling is false");
    run(add, 10);
    apply(on());
    run(add, 3);
    apply(on("expires_at=tomorrow"));
    assertStatus(false, "etprof_expires_at");
    assertEquals(5, spooledRuns());
    assertNull(ETDump.getETDumpData());
  }

  @Test
  void theSameValuesDoNotRestartTheCapture() throws IOException {
    apply(on("max_runs=5"));
    run(add, 3);
    apply(on("max_runs=5.0"));
    assertEquals(3, ETDump.status().getRunsRecorded());
    runAndStep(10);
    apply(Map.of());
    apply(on("max_runs=5"));
    assertStatus(false, "quota of runs");
    apply(on("max_runs=6"));
    runAndStep(10);
    assertEquals(5 + 6, spooledRuns());
  }

  @Test
  void quotasSurviveRestarts() throws IOException {
    for (int i = 0; i < 4; i++) {
      launch(new Limits());
      apply(on("max_runs=10"));
      runAndStep(4);
    }
    assertStatus(false, "quota of runs");
    assertEquals(10, spooledRuns());
  }

  @Test
  void theDurationSurvivesRestarts() {
    apply(on("duration_s=3600"));
    now += HOURS.toMillis(1) - 20_000;
    launch(new Limits());
    assertEquals(20_000, apply(on("duration_s=3600")));
    now += 20_000;
    assertEquals(Policy.NEVER, runAndStep(1));
    assertStatus(false, "duration");
  }

  @Test
  void bytesStayWithinTheQuotaAcrossRestarts() {
    Map<String, String> values = on("max_bytes=65536", "max_runs=1000000");
    for (int i = 0; i < 200; i++) {
      if (i % 3 == 0) {
        launch(new Limits().withMaxRunsPerDay(Long.MAX_VALUE));
        apply(values);
      }
      runAndStep(100);
    }
    assertStatus(false, "quota of bytes");
    long bytes = Arrays.stream(traces()).mapToLong(File::length).sum();
    assertTrue(bytes > 32768 && bytes <= 65536, bytes + " bytes");
  }

  @Test
  void expiryStopsItWithNoNewValues() throws IOException {
    apply(on("expires_at=2030-01-01T06:00:00Z"));
    run(add, 2);
    now += HOURS.toMillis(6);
    assertEquals(Policy.NEVER, runAndStep(0));
    assertStatus(false, "expired");
    assertEquals(2, spooledRuns());
  }

  @Test
  void theRecorderKeepsTheExpiryEvenIfNoStepComes() throws Exception {
    now -= 50;
    apply(on("expires_at=2030-01-01T00:00:00Z"));
    Thread.sleep(100);
    run(add, 5);
    assertStatus(false, "reached its duration");
    assertEquals(0, ETDump.status().getRunsRecorded());
  }

  @Test
  void theDailyLimitHoldsWhateverTheServerSaysAndWhereverTheClockIsSet() throws IOException {
    Limits limits = new Limits().withMaxRunsPerDay(7);
    for (int runs = 1000; runs < 1005; runs++) {
      launch(limits);
      apply(on("max_runs=" + runs, "duration_s=999999"));
      runAndStep(3);
      now -= DAYS.toMillis(400);
    }
    assertEquals(Policy.STEP_MILLIS, runAndStep(3));
    assertStatus(false, "limit for the day");
    assertEquals(7, spooledRuns());
    now += DAYS.toMillis(1);
    runAndStep(0);
    assertStatus(true, "the app's limits cap");
    runAndStep(100);
    assertEquals(14, spooledRuns());
  }

  @Test
  void theAppCapsLevelRateAndDuration() throws IOException {
    launch(new Limits().withMaxLevel(Level.RUNS).withMaxSampleRate(0.5).withMaxDuration(1, HOURS));
    apply(on("max_runs=1000"));
    assertStatus(true, "the app's limits cap");
    runAndStep(400);
    String trace = Fixtures.text(traces()[0]);
    assertFalse(trace.contains("native_call_add"));
    assertTrue(spooledRuns() > 100 && spooledRuns() < 300);
    now += HOURS.toMillis(1);
    runAndStep(0);
    assertStatus(false, "duration");
  }

  @Test
  void limitsOfZeroAllowNothingAndNegativeOnesAreRefused() {
    Limits any = new Limits();
    for (Limits none :
        new Limits[] {
          any.withMaxRunsPerDay(0), any.withMaxBytesPerDay(0), any.withMaxDuration(0, HOURS)
        }) {
      launch(none);
      apply(on());
      assertStatus(false, "the app's limit");
    }
    assertThrows(IllegalArgumentException.class, () -> any.withMaxRunsPerDay(-1));
    assertThrows(IllegalArgumentException.class, () -> any.withMaxSampleRate(Double.NaN));
  }

  @Test
  void theModelFilterAndTheThresholdReachTheRecorder() throws IOException {
    apply(on("models=other.pte"));
    runAndStep(3);
    apply(on("slower_than_ms=600000"));
    runAndStep(3);
    assertEquals(0, traces().length);
    apply(on("models=other.pte,add.pte"));
    runAndStep(3);
    assertEquals(3, spooledRuns());
  }

  @Test
  void theAppsOwnCaptureIsNeverReplacedOrUploaded() {
    apply(on());
    ETDump.enableProfiling();
    assertEquals(Policy.STEP_MILLIS, runAndStep(2));
    assertStatus(false, "own capture");
    byte[] own = ETDump.getETDumpData();
    apply(Map.of());
    assertTrue(ETDump.isProfilingEnabled());
    ETDump.disableProfiling();
    apply(on());
    assertArrayEquals(own, ETDump.getETDumpData());
    assertEquals(0, traces().length);
    ETDump.clear();
    runAndStep(0);
    assertStatus(true, "is true");
  }

  @Test
  void waitsForCapturesOverAdb() {
    CaptureOwner.ADB.start(ProfilingOptions.builder().build());
    apply(on());
    assertStatus(false, "adb");
  }

  @Test
  void staysOffWhileQuotasCannotBeSaved() throws IOException {
    File obstacle = new File(folder, "quotas.partial");
    apply(on());
    assertTrue(obstacle.mkdir());
    runAndStep(1);
    assertStatus(false, "quotas.partial");
    runAndStep(1);
    assertStatus(false, "quotas.partial");
    Files.delete(obstacle.toPath());
    runAndStep(0);
    assertStatus(true, "is true");
  }

  @Test
  void damagedQuotasCostOneDay() throws IOException {
    Files.write(new File(folder, "quotas").toPath(), new byte[] {0, 0, 0, 1, 0});
    apply(on("duration_s=999999"));
    assertStatus(false, "limit for the day");
    now += DAYS.toMillis(1);
    runAndStep(0);
    assertStatus(true, "is true");
  }

  @Test
  void resumesFromTheStoredSampleOfQuotas() throws IOException {
    // It stands at `now`, after 4 runs of this request.
    Files.copy(Fixtures.FORMATS.resolve("quotas/v1.bin"), new File(folder, "quotas").toPath());
    apply(on("max_runs=10"));
    runAndStep(100);
    assertEquals(6, spooledRuns());
  }
}
