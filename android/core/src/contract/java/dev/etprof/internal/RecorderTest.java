package dev.etprof.internal;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.etprof.internal.Recorder.Batch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What every recorder must do. */
class RecorderTest extends WithRecordedModel {
  private final Settings settings = new Settings();

  @AfterEach
  void forgetMarks() {
    RecordedModel.setTag(null);
    Phone.setThermalStatus(-1);
    Phone.setBatterySaver(-1);
  }

  private static Trace trace() {
    return Trace.of(CAPTURE.read());
  }

  @Test
  void recordsOnlyWhileOnAndNumbersAllRuns() {
    recorded.run(2);
    assertNull(CAPTURE.read());
    CAPTURE.enable(settings);
    recorded.run(3);
    CAPTURE.disable();
    recorded.run(2);
    assertArrayEquals(new long[] {2, 3, 4}, trace().sequence());
    assertTrue(trace().hasEvent("Method::execute"));
    assertEquals(List.of("add.pte"), trace().values("model"));
    CAPTURE.enable(settings);
    assertNull(CAPTURE.read());
  }

  @Test
  void loadsFirstRunsAndFailuresAreToldApart() {
    CAPTURE.enable(settings);
    try (RecordedModel lookup = new RecordedModel("lookup.pte")) {
      lookup.load();
      lookup.run(3);
      assertThrows(RuntimeException.class, lookup::fail);
    }
    Trace trace = trace();
    assertArrayEquals(new long[] {-1, 0, 1, 2, 3}, trace.sequence());
    assertEquals(1, Arrays.stream(trace.column("error")).filter(code -> code != 0).count());
    assertEquals(1, trace.sum("first_runs"));
    assertEquals(2, trace.sum("counts"));
    assertEquals(1, trace.sum("failed"));
    assertEquals(1, CAPTURE.status().loadsKept);
  }

  @Test
  void runsKnowTheirShapesAndTheirOwnThreadsTag() {
    try (RecordedModel dynamic = new RecordedModel("dynamic.pte")) {
      dynamic.load();
      CAPTURE.enable(settings);
      RecordedModel.setTag("é\"\n".repeat(50));
      dynamic.runRows(3);
      CompletableFuture.runAsync(() -> dynamic.runRows(5)).join();
      assertTrue(trace().trailer().contains("[[3,8]]") && trace().trailer().contains("[[5,8]]"));
      assertEquals(32, trace().trailer().chars().filter(c -> c == 'é').count());

      settings.shapes = false;
      CAPTURE.enable(settings);
      dynamic.runRows(3);
      assertFalse(trace().trailer().contains("[3,8]"));
    }
  }

  @Test
  void runsKnowThePhonesStateAtTheirTime() {
    Phone.setBatterySaver(0);
    CAPTURE.enable(settings);
    recorded.run(1);
    Phone.setThermalStatus(3);
    Phone.setBatterySaver(1);
    recorded.run(1);
    assertEquals(List.of("off", "on"), trace().values("battery_saver"));
    assertEquals(List.of("severe"), trace().values("thermal_status"));
  }

  @Test
  void contextsAreBoundedAndWhatOverflowsIsCounted() {
    CAPTURE.enable(settings);
    for (int i = 0; i < 3000; i++) {
      RecordedModel.setTag("tag " + i);
      recorded.run(1);
    }
    assertTrue(trace().values("tag").size() <= 2 * TrailerKeys.MAX_CONTEXTS);
    assertTrue(trace().values("overflow").contains("true"));
    assertEquals(3000, trace().runsTimed());
  }

  @Test
  void fastRunsAreCountedThoughNotKept() {
    settings.slowerThanNanos = HOURS.toNanos(1);
    settings.maxRuns = 2;
    CAPTURE.enable(settings);
    recorded.run(10);
    assertTrue(CAPTURE.status().enabled);
    Batch batch = CAPTURE.recorder.detach();
    assertEquals(0, batch.runsKept());
    assertEquals(10, Trace.of(batch.encode(0)).runsTimed());
    batch.free();
  }

  /** Others may take a capture that is off and empty, so "empty" must mean nothing to read. */
  @Test
  void theStatusIsEmptyExactlyWhenThereIsNoTrace() {
    Settings onlyCounts = new Settings();
    onlyCounts.slowerThanNanos = HOURS.toNanos(1);
    Settings noRoom = new Settings();
    noRoom.captureBytes = 1;
    for (Settings each : List.of(settings, onlyCounts, noRoom)) {
      CAPTURE.enable(each);
      for (Runnable step :
          List.<Runnable>of(recorded::load, () -> recorded.run(3), CAPTURE::clear)) {
        step.run();
        assertEquals(CAPTURE.read() == null, CAPTURE.status().isEmpty());
      }
    }
  }

  @Test
  void fullCapturesKeepTheLoadAndTheRareRuns() {
    settings.captureBytes = 64 << 10;
    CAPTURE.enable(settings);
    recorded.close();
    recorded = new RecordedModel("add.pte");
    recorded.load();
    RecordedModel.setTag("prompt");
    recorded.run(3);
    RecordedModel.setTag("token");
    recorded.run(5000);
    long[] sequence = trace().sequence();
    assertArrayEquals(new long[] {-1, 0, 1, 2}, Arrays.copyOf(sequence, 4));
    assertEquals(5002, sequence[sequence.length - 1]);
    Status status = CAPTURE.status();
    assertEquals(status.runsKept, trace().inferences());
    assertEquals(5003, status.runsKept + status.runsDropped);
    assertEquals(status.runsDropped, trace().sum("dropped"));
    assertEquals(status.runsDropped, trace().sum("dropped_runs"));
    assertEquals(5003, trace().runsTimed());
    assertTrue(CAPTURE.read().length <= settings.captureBytes);
  }

  @Test
  void fullCapturesAndCutTracesKeepFirstRunsFailuresAndRareInputs() {
    settings.captureBytes = 1 << 20;
    CAPTURE.enable(settings);
    try (RecordedModel lookup = new RecordedModel("lookup.pte");
        RecordedModel dynamic = new RecordedModel("dynamic.pte")) {
      lookup.run(100);
      for (int i = 0; i < 5; i++) {
        assertThrows(RuntimeException.class, lookup::fail);
      }
      lookup.run(19_895);
      for (int i = 0; i < 10_000; i++) {
        dynamic.runRows(i == 77 ? 31 : 1);
      }
    }
    assertTrue(CAPTURE.status().runsDropped > 20_000);
    Batch batch = CAPTURE.recorder.detach();
    for (long runs : new long[] {Long.MAX_VALUE, 40}) {
      Trace trace = Trace.of(batch.encode(runs));
      assertEquals(5, Arrays.stream(trace.column("error")).filter(code -> code != 0).count());
      assertEquals(2, Arrays.stream(trace.sequence()).filter(place -> place == 0).count());
      assertTrue(Arrays.stream(trace.sequence()).anyMatch(place -> place == 77));
    }
    batch.free();
  }

  @Test
  void oneModelUnderManyTemporaryNamesIsPooled(@TempDir Path folder) throws IOException {
    CAPTURE.enable(settings);
    Path model = Path.of(System.getProperty("etprof.models"), "add.pte");
    Path file = Files.copy(model, folder.resolve("first.pte"));
    for (int i = 0; i < 3000; i++) {
      file = Files.move(file, folder.resolve(i + ".pte"));
      try (RecordedModel renamed = new RecordedModel(file.toString())) {
        renamed.run(1);
      }
    }
    assertEquals(0, CAPTURE.status().runsDropped);
    assertEquals(3000, trace().inferences());
    assertEquals(TrailerKeys.MAX_METHODS / 2, trace().values("model").size());
  }

  @Test
  void theTrailerTiesTheTimelineToTheDevicesClock() {
    long before = System.nanoTime();
    CAPTURE.enable(settings);
    recorded.run(1);
    long zero = trace().sum("monotonic_ns");
    long zeroByWall = trace().sum("wall_clock_ns") - System.currentTimeMillis() * 1_000_000;
    assertTrue(zero > 0 && zero <= before);
    assertEquals(zeroByWall + System.nanoTime(), zero, 5e8);
  }

  @Test
  void writingClearsWhatKilledWritesLeft(@TempDir Path folder) throws IOException {
    Files.write(folder.resolve(RecordedModel.UNFINISHED_WRITE), new byte[99]);
    Files.write(folder.resolve(".etprof-notes.tmp"), new byte[99]);
    CAPTURE.enable(settings);
    recorded.run(1);
    assertTrue(CAPTURE.write(folder.resolve("trace").toString()));
    String[] left = folder.toFile().list();
    Arrays.sort(left);
    assertArrayEquals(new String[] {".etprof-notes.tmp", "trace"}, left);
  }

  @Test
  void limitsEndTheRecording() throws InterruptedException {
    settings.maxRuns = 4;
    CAPTURE.enable(settings);
    recorded.run(9);
    assertEquals("maxRuns", CAPTURE.status().limitReached);
    assertEquals(4, trace().runsTimed());

    settings.durationNanos = MILLISECONDS.toNanos(5);
    CAPTURE.enable(settings);
    Thread.sleep(20);
    recorded.run(1);
    assertEquals(0, CAPTURE.status().runsRecorded);
    assertEquals("duration", CAPTURE.status().limitReached);
  }

  @Test
  void samplesAndFiltersByNameOrFingerprint() {
    settings.sampleRate = 0.25;
    CAPTURE.enable(settings);
    recorded.run(4000);
    assertEquals(1000, trace().runsTimed(), 200); // seven standard deviations
    String fingerprint = trace().values("fingerprint").get(0);
    settings.sampleRate = 1;
    for (String model : List.of("add.pte", fingerprint, "other.pte")) {
      settings.setModels(model);
      CAPTURE.enable(settings);
      recorded.run(1);
      assertEquals(model.equals("other.pte") ? 0 : 1, CAPTURE.status().runsKept);
    }
  }

  @Test
  void batchesOutliveTheCaptureAndCanBeCut() {
    CAPTURE.enable(settings);
    assertNull(CAPTURE.recorder.detach());
    recorded.run(10);
    Batch batch = CAPTURE.recorder.detach();
    recorded.run(1);
    Trace next = trace();
    assertEquals(1, next.runsTimed());
    CAPTURE.enable(settings);
    for (long runs : new long[] {4, 0, 10}) {
      Trace cut = Trace.of(batch.encode(runs));
      assertEquals(runs, cut.inferences());
      assertEquals(10 - runs, cut.sum("dropped_runs"));
      assertEquals(10, cut.runsTimed());
      assertEquals(next.values("recording_id"), cut.values("recording_id"));
      assertNotEquals(next.values("capture_id"), cut.values("capture_id"));
    }
    batch.free();
  }

  @Test
  void writesWholeFilesOrSaysWhyNot(@TempDir Path folder) throws IOException {
    Path file = folder.resolve("new/trace.etdump");
    CAPTURE.enable(settings);
    assertFalse(CAPTURE.write(file.toString()));
    assertTrue(CAPTURE.status().lastError.contains("empty"));
    recorded.run(2);
    assertTrue(CAPTURE.write(file.toString()));
    assertArrayEquals(CAPTURE.read(), Files.readAllBytes(file));
    assertFalse(CAPTURE.write(file.resolve("below a file").toString()));
    assertTrue(CAPTURE.status().lastError.contains("below a file"));
    assertEquals(1, file.getParent().toFile().list().length);
  }
}
