package org.pytorch.executorch;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.pytorch.executorch.Checks.assertError;
import static org.pytorch.executorch.Checks.assertMentions;

import dev.etprof.internal.Trace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The switch and the capture. */
@ExtendWith(Checks.NoCapture.class)
class ETDumpTest {
  private final Module module = Models.load("mixed_xnnpack");
  private final EValue[] inputs = Models.inputs("mixed_xnnpack");

  @TempDir Path folder;

  @AfterEach
  void destroyModule() {
    module.destroy();
  }

  private void run(int times) {
    for (int i = 0; i < times; i++) {
      module.forward(inputs);
    }
  }

  @Test
  void tagsAndPositionsMarkTheCallingThreadsLaterRuns() throws InterruptedException {
    ETDump.setTag("café");
    ETDump.setPosition(7);
    ETDump.enableProfiling();
    run(1);
    Thread other = new Thread(() -> run(1));
    other.start();
    other.join();
    ETDump.setTag(null);
    ETDump.setPosition(-1);
    run(1);

    Trace trace = Checks.trace();
    assertEquals(List.of("café"), trace.values("tag"));
    assertArrayEquals(new long[] {0, 1, 1}, trace.column("context"));
    assertArrayEquals(new long[] {7, -1, -1}, trace.column("position"));
  }

  @Test
  void shapesCanBeKeptOut() {
    ETDump.enableProfiling();
    run(1);
    assertArrayEquals(new long[] {4, 64}, Checks.trace().column("shapes"));
    ETDump.enableProfiling(ProfilingOptions.builder().shapes(false).build());
    run(1);
    assertEquals(List.of(), Checks.trace().values("shapes"));
  }

  @Test
  void onlyRunsBetweenEnableAndDisableAreRecorded() throws IOException {
    Path file = folder.resolve("new/folders/run.etdump");
    run(1);
    assertTrue(ETDump.enableProfiling(file.toString()));
    assertTrue(ETDump.isProfilingEnabled());
    run(3);
    assertFalse(Files.exists(folder.resolve("new")));
    assertTrue(ETDump.writeETDump());
    ETDump.disableProfiling();
    run(1);

    assertFalse(ETDump.isProfilingEnabled());
    Trace trace = Trace.of(Files.readAllBytes(file));
    assertArrayEquals(new long[] {1, 2, 3}, trace.sequence());
    assertTrue(trace.hasEvent("DELEGATE_CALL") && trace.hasEvent("native_call_cumsum.out"));
    assertArrayEquals(Files.readAllBytes(file), ETDump.getETDumpData());
  }

  @Test
  void writingAndReadingCanBeRepeatedInAnyOrder() throws IOException {
    Path file = folder.resolve("run.etdump");
    ETDump.enableProfiling(file.toString());
    assertNull(ETDump.getETDumpData());
    assertTrue(ETDump.status().isEmpty());
    assertFalse(ETDump.writeETDump());
    assertMentions(ETDump.status().getLastError(), "capture is empty");
    assertFalse(Files.exists(file));

    run(1);
    assertTrue(ETDump.writeETDump());
    assertArrayEquals(Files.readAllBytes(file), ETDump.getETDumpData());
    assertArrayEquals(Files.readAllBytes(file), ETDump.getETDumpData());
    run(1);
    assertEquals(2, Checks.trace().inferences());
    assertTrue(module.etdump(file.toString()));
    assertArrayEquals(Files.readAllBytes(file), ETDump.getETDumpData());
  }

  @Test
  void aFailedWriteSaysWhyAndKeepsTheCapture() throws IOException {
    ETDump.enableProfiling();
    run(2);
    byte[] before = ETDump.getETDumpData();
    assertFalse(ETDump.writeETDump());
    assertMentions(ETDump.status().getLastError(), "no path");
    assertFalse(ETDump.writeETDump(null));
    assertFalse(ETDump.writeETDump(""));
    assertFalse(ETDump.writeETDump(folder + "/a\0b"));
    assertFalse(ETDump.writeETDump(folder.toString()));
    assertMentions(ETDump.status().getLastError(), folder, "directory");
    assertArrayEquals(before, ETDump.getETDumpData());
    assertArrayEquals(new String[0], folder.toFile().list());

    ETDump.enableProfiling();
    assertNull(ETDump.status().getLastError());
  }

  @Test
  void enablingAgainStartsAnEmptyCaptureWithItsOwnPath() {
    ETDump.enableProfiling(folder.resolve("old").toString());
    run(2);
    assertFalse(ETDump.enableProfiling((ProfilingOptions) null));
    assertEquals(2, ETDump.status().getRunsKept());
    ETDump.enableProfiling();
    assertNull(ETDump.getETDumpData());
    run(1);
    assertArrayEquals(new long[] {2}, Checks.trace().sequence());
    assertFalse(ETDump.writeETDump());
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void clearingLeavesTheSwitch(boolean on) {
    ETDump.enableProfiling();
    run(2);
    if (!on) {
      ETDump.disableProfiling();
    }
    assertTrue(ETDump.status().getBytesHeld() > 0);
    ETDump.clear();
    assertEquals(0, ETDump.status().getBytesHeld());
    assertNull(ETDump.getETDumpData());
    run(1);
    assertEquals(on, ETDump.status().isEnabled());
    assertEquals(on ? 1 : 0, ETDump.status().getRunsKept());
  }

  @Test
  void loadsAndFailedRunsAreRecordedAndOutliveTheirModule() {
    ETDump.enableProfiling();
    try (Module lookup = Models.load("lookup")) {
      assertFalse(ETDump.status().isEmpty());
      assertError(() -> lookup.forward(Models.indices(16)));
      lookup.forward(Models.indices(15));
    }
    assertArrayEquals(new long[] {-1, 0, 1}, Checks.trace().sequence());
    assertArrayEquals(new long[] {0, 0x12, 0}, Checks.trace().column("error"));
  }

  @Test
  void labelsReachTheTraceAndPathsDoNot() {
    ETDump.setLabel("app_version", "2.0 🌍");
    ETDump.enableProfiling(folder.toString());
    ETDump.setLabel("app_version", null);
    run(1);
    Trace trace = Checks.trace();
    assertEquals(List.of("2.0 🌍"), trace.values("app_version"));
    assertEquals(List.of("host"), trace.values("device"));
    assertEquals(List.of(NativeBindings.BUILD.split("\\+")[0]), trace.values("library_version"));
    assertFalse(trace.trailer().contains(folder.toString()));
    assertFalse(trace.trailer().contains(Models.path("")));

    ETDump.enableProfiling();
    run(1);
    assertEquals(List.of(), Checks.trace().values("app_version"));
  }

  @Test
  void leftOnTheCaptureStaysWithinItsSizeAndCountsWhatItDrops() {
    EValue[] numbers = Models.inputs("add");
    try (Module add = Models.load("add")) {
      ETDump.enableProfiling(ProfilingOptions.builder().captureBytes(1 << 20).build());
      for (int i = 0; i < 100_000; i++) {
        add.forward(numbers);
      }
    }
    ProfilingStatus status = ETDump.status();
    assertEquals(100_000, status.getRunsKept() + status.getRunsDropped());
    assertTrue(status.getRunsDropped() > 0 && status.getBytesHeld() <= 1 << 20, status::toString);
    Trace trace = Checks.trace();
    LongStream newest = LongStream.range(status.getRunsDropped() + 1, 100_000);
    assertArrayEquals(LongStream.concat(LongStream.of(0), newest).toArray(), trace.sequence());
    assertEquals(List.of("" + status.getRunsDropped()), trace.values("dropped_runs"));
  }
}
