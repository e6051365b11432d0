package dev.etprof.internal.remote;

import static dev.etprof.internal.remote.Fixtures.on;
import static java.util.Collections.singletonList;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.etprof.internal.Exit;
import dev.etprof.internal.FakeMachine;
import dev.etprof.internal.RecordedModel;
import dev.etprof.internal.SimulatedProcess;
import dev.etprof.internal.Trace;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A run in which the process ends is reported by the next launch, once. No other run is. */
class DeathTest extends WithPolicy {
  private void dieInsideRun(Caps caps) throws IOException {
    kill();
    SimulatedProcess process = new SimulatedProcess();
    process.capture().setLabel("app_version", "the one that died");
    machine = new FakeMachine(clocks);
    policy = new Policy(machine, process.capture(), folder, uploader, caps);
    apply(on());
    process.run(3);
    assertTrue(process.dieInsideRun(new File(folder, "journal"), "caméra \"1\""));
    process.capture().setLabel("app_version", null);
    process.end();
    launch(caps);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theReportHasTheRunAndTheLabelsOfItsOwnLaunch(boolean shapes) throws IOException {
    dieInsideRun(new Caps().withShapes(shapes));
    policy.tick();
    assertEquals(1, policy.status().getRunsDied());
    Trace report = upload().get(0);
    assertEquals(1, report.deaths());
    assertEquals(3, report.sum("app_ended"));
    assertEquals(singletonList("the one that died"), report.values("app_version"));
    assertEquals(singletonList("forward"), report.values("method").subList(1, 2));
    assertEquals(16, report.values("fingerprint").get(0).length());
    assertEquals(singletonList("caméra \\u00221\\u0022"), report.values("tag"));
    assertEquals(shapes, report.trailer().contains("\"shapes\":[[1,3"));
    assertFalse(report.trailer().contains("exit_reason"));

    launch(new Caps());
    policy.tick();
    assertEquals(1, upload().size());
    assertEquals(1, policy.status().getRunsDied());
    assertEquals(4, policy.status().getRunsRecorded());
  }

  @ParameterizedTest
  @CsvSource({
    "5, false, crash_native",
    "3, true, low_memory",
    "10, false, user_requested",
    "16, false, package_updated",
    "17, false, unknown",
    "-1, false, unknown",
    "-1, true, reboot"
  })
  void androidsReasonIsPassedOn(int reason, boolean reboots, String name) throws IOException {
    dieInsideRun(new Caps());
    if (reboots) {
      clocks.reboot();
    }
    machine.lastExit = reason < 0 ? Exit.NO_RECORD : new Exit(reason, 6, 1234);
    policy.tick();
    assertEquals(singletonList(name), upload().get(0).values("exit_reason"));
    assertEquals(reason < 0 ? 0 : 6, received.get(0).sum("exit_status"));
  }

  @Test
  void fullDisksOnlyDelayTheReport() throws IOException {
    dieInsideRun(new Caps());
    machine.diskFull = true;
    apply(on());
    assertEquals(0, upload().size());
    launch(new Caps());
    apply(on());
    assertEquals(1, upload().stream().mapToLong(Trace::deaths).sum());
  }

  @Test
  void runsThatEndedInAnyWayAreNoDeaths() throws IOException {
    apply(on("sample_rate=0.5"));
    try (RecordedModel lookup = new RecordedModel("lookup.pte")) {
      lookup.run(20);
      for (int i = 0; i < 20; i++) {
        assertThrows(RuntimeException.class, lookup::fail);
      }
    }
    launch(new Caps());
    policy.tick();
    assertEquals(0, policy.status().getRunsDied());
  }

  @Test
  void tracesForServersSayThatDeathsAreReportedAndHideTheBootTime() throws IOException {
    apply(on());
    runAndStep(1);
    Trace trace = upload().get(0);
    assertEquals(singletonList("true"), trace.values("reports_deaths"));
    assertEquals(-2, trace.sum("monotonic_ns") + trace.sum("boottime_ns"));
  }

  @Test
  void journalsThatCrashesWroteOverStopNothing() throws IOException {
    File journal = new File(folder, "journal");
    Random random = new Random(1);
    for (int i = 0; i < 10; i++) {
      dieInsideRun(new Caps().withShapes(true));
      byte[] bytes = Files.readAllBytes(journal.toPath());
      for (int at = 1024; at < bytes.length; at++) {
        bytes[at] = at % 1024 < 4 || random.nextInt(8) > 0 ? bytes[at] : (byte) random.nextInt();
      }
      Files.delete(journal.toPath());
      Files.write(journal.toPath(), i == 9 ? Arrays.copyOf(bytes, 5000) : bytes);
      apply(on());
      assertTrue(policy.status().isRecording());
    }
    assertEquals(9, upload().stream().mapToLong(Trace::deaths).sum());
  }
}
