package org.pytorch.executorch;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.pytorch.executorch.Checks.assertIllegal;

import dev.etprof.internal.Settings;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Each option reaches the capture. */
@ExtendWith(Checks.NoCapture.class)
class ProfilingOptionsTest {
  private final ProfilingOptions.Builder options = ProfilingOptions.builder();

  private ProfilingStatus profile(int runs) {
    EValue[] inputs = Models.inputs("add");
    try (Module module = Models.load("add")) {
      assertTrue(ETDump.enableProfiling(options.build()));
      for (int i = 0; i < runs; i++) {
        module.forward(inputs);
      }
    }
    return ETDump.status();
  }

  @Test
  void theRunsLevelHasNoOperators() {
    profile(1);
    assertTrue(Checks.trace().hasEvent("native_call_add.out"));
    options.level(ProfilingOptions.Level.RUNS);
    profile(1);
    assertTrue(Checks.trace().hasEvent("Method::execute"));
    assertFalse(Checks.trace().hasEvent("native_call_add.out"));
  }

  @Test
  void samplingKeepsAboutItsShare() {
    options.sampleRate(0.25);
    assertEquals(1000, (double) profile(4000).getRunsKept(), 200); // seven standard deviations
    options.sampleRate(0);
    assertTrue(profile(100).isEmpty());
  }

  @Test
  void mostRunsEndsTheRecording() {
    options.maxRuns(5);
    assertNull(profile(4).getLimitReached());
    ProfilingStatus status = profile(9);
    assertEquals(5, status.getRunsKept());
    assertEquals("maxRuns", status.getLimitReached());
    assertFalse(ETDump.isProfilingEnabled());
  }

  @Test
  void mostBytesEndsTheRecording() {
    options.maxBytes(10_000);
    ProfilingStatus status = profile(1000);
    assertEquals("maxBytes", status.getLimitReached());
    assertTrue(status.getBytesHeld() > 5000 && status.getBytesHeld() <= 10_000, status::toString);
    assertEquals(0, status.getRunsDropped());
  }

  @Test
  void theDurationEndsTheRecording() throws InterruptedException {
    options.duration(Long.MAX_VALUE, TimeUnit.DAYS);
    assertTrue(profile(1).isEnabled());
    options.duration(1, TimeUnit.MILLISECONDS);
    profile(0);
    Thread.sleep(20);
    assertFalse(ETDump.isProfilingEnabled());
    assertEquals("duration", ETDump.status().getLimitReached());
  }

  @Test
  void onlyRunsOverTheThresholdAreKept() {
    options.slowerThan(1, TimeUnit.HOURS).maxRuns(1);
    ProfilingStatus status = profile(10);
    assertTrue(status.isEmpty() && status.isEnabled(), status::toString);
    options.slowerThan(1, TimeUnit.NANOSECONDS);
    assertEquals(1, profile(10).getRunsKept());
  }

  @Test
  void theFilterTakesNamesAndFingerprints() {
    profile(1);
    String fingerprint = Checks.trace().values("fingerprint").get(0);
    options.modelFilter("other.pte");
    assertEquals(0, profile(2).getRunsKept());
    options.modelFilter("other.pte", "add.pte");
    assertEquals(2, profile(2).getRunsKept());
    options.modelFilter(fingerprint);
    assertEquals(2, profile(2).getRunsKept());
  }

  @Test
  void optionsAreValues() {
    ProfilingOptions defaults = options.build();
    assertEquals(16 << 20, defaults.getCaptureBytes());
    List<Runnable> changes =
        List.of(
            () -> options.path("p"),
            () -> options.level(ProfilingOptions.Level.RUNS),
            () -> options.captureBytes(1),
            () -> options.shapes(false),
            () -> options.sampleRate(0.5),
            () -> options.maxRuns(1),
            () -> options.maxBytes(1),
            () -> options.duration(1, TimeUnit.SECONDS),
            () -> options.slowerThan(1, TimeUnit.SECONDS),
            () -> options.modelFilter("m"));
    for (Runnable change : changes) {
      ProfilingOptions before = options.build();
      change.run();
      ProfilingOptions after = options.build();
      assertNotEquals(before, after);
      assertEquals(after, after.toBuilder().build());
      assertEquals(after.hashCode(), options.build().hashCode());
    }
    assertEquals(ProfilingOptions.builder().build(), defaults);
  }

  @Test
  void badValuesAreRefused() {
    assertIllegal(() -> options.sampleRate(50), "sampleRate", "0 to 1");
    assertIllegal(() -> options.sampleRate(Double.NaN), "NaN");
    assertIllegal(() -> options.captureBytes(0), "captureBytes");
    assertIllegal(() -> options.captureBytes(1L << 31), "1 GiB");
    assertIllegal(() -> options.maxRuns(-1), "maxRuns");
    assertIllegal(() -> options.maxBytes(-1), "maxBytes");
    assertIllegal(() -> options.duration(-1, TimeUnit.SECONDS), "duration");
    assertIllegal(() -> options.slowerThan(-1, TimeUnit.SECONDS), "slowerThan");
    assertIllegal(() -> options.modelFilter("models/add.pte"), "without folders");
  }

  @Test
  void aCaptureTooSmallForOneRunCountsItAsDropped() {
    options.captureBytes(1);
    assertEquals(3, profile(3).getRunsDropped());
  }

  @Test
  void theCoreAndTheNativeCaptureAgreeOnSizes() {
    assertEquals(NativeBindings.DEFAULT_CAPTURE_BYTES, Settings.DEFAULT_CAPTURE_BYTES);
    assertEquals(NativeBindings.MAX_CAPTURE_BYTES, Settings.MAX_CAPTURE_BYTES);
  }
}
