package dev.etprof.internal.remote;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.etprof.internal.FakeMachine;
import dev.etprof.internal.WithRecordedModel;
import dev.etprof.remote.RemoteStatus;
import java.io.File;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A policy on a folder, with clocks that the test moves. Nothing is uploaded until it says so. */
abstract class WithPolicy extends WithRecordedModel {
  @TempDir File folder;
  final FakeMachine.Clocks clocks = new FakeMachine.Clocks();
  FakeMachine machine = new FakeMachine(clocks);
  Policy policy;

  @BeforeEach
  void launchWithDefaults() throws IOException {
    launch(new Caps());
  }

  @AfterEach
  void kill() throws IOException {
    machine.die();
  }

  /** As after the death of the app: only the folder is left. */
  void launch(Caps caps) throws IOException {
    kill();
    forgetCapture();
    machine = new FakeMachine(clocks);
    policy = new Policy(machine, CAPTURE, folder, trace -> {}, caps);
  }

  long apply(Map<String, String> values) {
    return policy.apply(new Request(values::get));
  }

  long runAndStep(int runs) {
    recorded.run(runs);
    return policy.flush();
  }

  File[] traces() {
    File[] traces = new File(folder, "traces").listFiles();
    return traces == null ? new File[0] : traces;
  }

  long spooledRuns() throws IOException {
    long runs = 0;
    for (File trace : traces()) {
      runs += Fixtures.read(trace).inferences();
    }
    return runs;
  }

  /** Nothing was uploaded, so every run is in the spool or lost. */
  void assertAccount(long spooled, Map<String, Long> lost) throws IOException {
    RemoteStatus status = policy.status();
    assertEquals(lost, status.getRunsLostByReason());
    assertEquals(spooled, spooledRuns());
    assertEquals(spooled, status.getRunsWaiting());
    assertEquals(!lost.isEmpty(), status.toString().contains("runs lost"));
  }

  void assertStatus(boolean recording, String words) {
    RemoteStatus status = policy.status();
    assertTrue(status.getReason().contains(words), status.toString());
    assertEquals(recording, status.isRecording());
    assertEquals(recording, "remote".equals(CAPTURE.status().owner) && CAPTURE.status().enabled);
  }
}
