package dev.etprof.internal.remote;

import static dev.etprof.internal.remote.Fixtures.on;
import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.HOURS;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.etprof.internal.Owner;
import dev.etprof.internal.Settings;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The policy over a real recorder. */
class PolicyTest extends WithPolicy {
  @Test
  void offTouchesNothingAndNeedsNoTimer() throws IOException {
    assertStatus(false, "no values");
    assertEquals(Policy.NEVER, apply(Map.of()));
    assertStatus(false, "enable_profiling is not set");
    assertEquals(0, folder.list().length);
  }

  @Test
  void theSwitchAloneRecordsWithinDefaults() throws IOException {
    apply(on());
    assertStatus(true, "defaults stand in for [etprof_format, etprof_level");
    recorded.run(150);
    assertEquals(100, CAPTURE.status().runsRecorded);
    runAndStep(0);
    assertStatus(true, "quota of runs is used up");
    runAndStep(50);
    assertEquals(100, spooledRuns());
  }

  @Test
  void offOrMalformedStopsItAndSpoolsTheLastRuns() throws IOException {
    apply(on());
    recorded.run(2);
    apply(Map.of("enable_profiling", "false"));
    assertStatus(false, "enable_profiling is false");
    recorded.run(10);
    apply(on());
    recorded.run(3);
    apply(on("expires_at=tomorrow"));
    assertStatus(false, "etprof_expires_at");
    assertEquals(5, spooledRuns());
    assertNull(CAPTURE.read());
  }

  @Test
  void theSameValuesDoNotRestartTheCapture() throws IOException {
    apply(on("max_runs=5"));
    recorded.run(3);
    apply(on("max_runs=5.0"));
    assertEquals(3, CAPTURE.status().runsRecorded);
    runAndStep(10);
    apply(Map.of());
    apply(on("max_runs=5"));
    assertStatus(true, "quota of runs is used up");
    apply(on("max_runs=6"));
    runAndStep(10);
    assertEquals(5 + 6, spooledRuns());
  }

  @Test
  void quotasSurviveRestarts() throws IOException {
    for (int i = 0; i < 4; i++) {
      launch(new Caps());
      apply(on("max_runs=10"));
      runAndStep(4);
    }
    assertStatus(true, "quota of runs is used up");
    assertEquals(10, spooledRuns());
  }

  @Test
  void theDurationSurvivesRestarts() throws IOException {
    apply(on("duration_s=3600"));
    clocks.pass(HOURS.toMillis(1) - 20_000);
    launch(new Caps());
    apply(on("duration_s=3600"));
    assertStatus(true, "is true");
    clocks.pass(20_000);
    assertEquals(Policy.NEVER, runAndStep(1));
    assertStatus(false, "duration");
  }

  @Test
  void bytesStayWithinTheQuotaAcrossRestarts() throws IOException {
    Map<String, String> values = on("max_bytes=65536", "max_runs=1000000");
    for (int i = 0; i < 200; i++) {
      if (i % 3 == 0) {
        launch(new Caps().withRunsPerDay(Long.MAX_VALUE));
        apply(values);
      }
      runAndStep(100);
    }
    assertStatus(true, "quota of bytes is used up");
    long bytes = Arrays.stream(traces()).mapToLong(File::length).sum();
    assertTrue(bytes > 32768 && bytes <= 65536, bytes + " bytes");
  }

  @Test
  void expiryStopsItWithNoNewValues() throws IOException {
    apply(on("expires_at=2030-01-01T06:00:00Z"));
    recorded.run(2);
    clocks.pass(HOURS.toMillis(6));
    assertEquals(Policy.NEVER, runAndStep(0));
    assertStatus(false, "expired");
    assertEquals(2, spooledRuns());
  }

  @Test
  void theRecorderKeepsTheExpiryEvenIfNoStepComes() throws Exception {
    clocks.wall -= 50;
    apply(on("expires_at=2030-01-01T00:00:00Z"));
    Thread.sleep(100);
    recorded.run(5);
    assertStatus(false, "reached its duration");
    assertEquals(0, CAPTURE.status().runsRecorded);
  }

  @Test
  void theDailyLimitHoldsWhateverTheServerSaysAndWhereverTheClockIsSet() throws IOException {
    Caps limits = new Caps().withRunsPerDay(7);
    for (int runs = 1000; runs < 1005; runs++) {
      launch(limits);
      apply(on("max_runs=" + runs, "duration_s=999999", "models=add.pte"));
      runAndStep(3);
      clocks.wall -= DAYS.toMillis(400);
    }
    assertEquals(Policy.STEP_MILLIS, runAndStep(3));
    assertStatus(false, "limit for the day");
    assertEquals(7, spooledRuns());
    clocks.pass(DAYS.toMillis(1));
    runAndStep(0);
    assertStatus(true, "the app's limits cap");
    runAndStep(100);
    assertEquals(14, spooledRuns());
  }

  @Test
  void theAppCapsLevelRateAndDuration() throws IOException {
    launch(new Caps().withOperators(false).withSampleRate(0.5).withDuration(1, HOURS));
    apply(on("max_runs=1000"));
    assertStatus(true, "the app's limits cap");
    runAndStep(400);
    assertEquals(List.of("runs"), Fixtures.read(traces()[0]).values("level"));
    assertTrue(spooledRuns() > 100 && spooledRuns() < 300);
    clocks.pass(HOURS.toMillis(1));
    runAndStep(0);
    assertStatus(false, "duration");
  }

  @Test
  void limitsOfZeroAllowNothingAndNegativeOnesAreRefused() throws IOException {
    Caps any = new Caps();
    for (Caps none :
        new Caps[] {
          any.withRunsPerDay(0), any.withBytesPerDay(0), any.withDuration(0, HOURS)
        }) {
      launch(none);
      apply(on());
      assertStatus(false, "the app's limit");
    }
    assertThrows(IllegalArgumentException.class, () -> any.withRunsPerDay(-1));
    assertThrows(IllegalArgumentException.class, () -> any.withSampleRate(Double.NaN));
  }

  @Test
  void theModelFilterAndTheThresholdReachTheRecorder() throws IOException {
    apply(on("models=other.pte"));
    runAndStep(3);
    apply(on("slower_than_ms=600000"));
    runAndStep(3);
    assertEquals(0, spooledRuns());
    apply(on("models=other.pte,add.pte"));
    runAndStep(3);
    assertEquals(3, spooledRuns());
  }

  @Test
  void theAppsOwnCaptureIsNeverReplacedOrUploaded() throws IOException {
    apply(on());
    CAPTURE.enable(new Settings());
    assertEquals(Policy.STEP_MILLIS, runAndStep(2));
    assertStatus(false, "own capture");
    byte[] own = CAPTURE.read();
    apply(Map.of());
    assertTrue(CAPTURE.status().enabled);
    CAPTURE.disable();
    apply(on());
    assertArrayEquals(own, CAPTURE.read());
    assertEquals(0, traces().length);
    CAPTURE.clear();
    runAndStep(0);
    assertStatus(true, "is true");
  }

  @Test
  void waitsForCapturesOverAdb() throws IOException {
    new Owner(CAPTURE, Owner.Rank.ADB).start(new Settings());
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
    clocks.pass(DAYS.toMillis(1));
    runAndStep(0);
    assertStatus(true, "is true");
  }
}
