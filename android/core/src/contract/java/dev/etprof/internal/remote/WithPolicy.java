package dev.etprof.internal.remote;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.etprof.internal.FakeMachine;
import dev.etprof.internal.Trace;
import dev.etprof.internal.WithRecordedModel;
import dev.etprof.remote.RemoteStatus;
import dev.etprof.spool.Uploader;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A policy on a folder, with clocks that the test moves. Nothing is uploaded until it says so. */
abstract class WithPolicy extends WithRecordedModel {
  @TempDir File folder;
  final FakeMachine.Clocks clocks = new FakeMachine.Clocks();
  FakeMachine machine = new FakeMachine(clocks);
  final List<Trace> received = new ArrayList<>();
  Uploader uploader = trace -> received.add(Fixtures.read(trace));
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
    policy = new Policy(machine, CAPTURE, folder, uploader, caps);
  }

  /** Uploads all that waits, and returns all that the server has received so far. */
  List<Trace> upload() {
    machine.runTasks(1000);
    return received;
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
    String account = status.getRunsLost() + " lost" + (lost.isEmpty() ? "" : " {");
    assertTrue(status.toString().contains(spooled + " waiting, 0 died, " + account), "" + status);
    assertEquals(2, status.toString().split(" lost[ ;)]", -1).length, "one account: " + status);
  }

  void assertStatus(boolean recording, String words) {
    RemoteStatus status = policy.status();
    assertTrue(status.getReason().contains(words), status.toString());
    assertEquals(recording, status.isRecording());
    assertEquals(recording, "remote".equals(CAPTURE.status().owner) && CAPTURE.status().enabled);
  }
}
