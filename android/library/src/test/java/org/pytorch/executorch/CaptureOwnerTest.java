package org.pytorch.executorch;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.pytorch.executorch.Checks.assertMentions;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The app's own capture comes first. */
@ExtendWith(Checks.NoCapture.class)
class CaptureOwnerTest {
  private static final ProfilingOptions OPTIONS = ProfilingOptions.builder().build();

  private final Module module = Models.load("counter");

  @AfterEach
  void destroyModule() {
    module.destroy();
  }

  private void run() {
    module.forward(Models.ones(4));
  }

  @ParameterizedTest
  @EnumSource(names = {"ADB", "REMOTE"})
  void theAppsCaptureIsSafeWhileItIsOnOrUnread(CaptureOwner other) {
    assertNull(other.start(OPTIONS));
    assertTrue(ETDump.enableProfiling());
    assertMentions(other.start(OPTIONS), "app's own capture");
    run();
    assertFalse(other.stop());
    assertFalse(other.release());
    assertNull(other.status());
    assertNull(other.getData());
    assertNull(other.drain());
    assertTrue(ETDump.isProfilingEnabled());
    assertEquals("app", ETDump.status().getOwner());
    assertNull(ETDump.status().getLastError());

    ETDump.disableProfiling();
    assertNotNull(other.start(OPTIONS));
    assertEquals(1, Trace.current().inferences());
    ETDump.clear();
    assertNull(other.start(OPTIONS));
  }

  @Test
  void adbOutranksTheRemotePolicy() {
    assertNull(CaptureOwner.REMOTE.start(OPTIONS));
    assertNull(CaptureOwner.ADB.start(OPTIONS));
    assertNull(CaptureOwner.ADB.start(OPTIONS));
    assertMentions(CaptureOwner.REMOTE.start(OPTIONS), "adb");
    run();
    assertTrue(CaptureOwner.ADB.stop());
    assertFalse(ETDump.isProfilingEnabled());
    assertArrayEquals(ETDump.getETDumpData(), CaptureOwner.ADB.getData());
    assertTrue(CaptureOwner.ADB.release());
    assertNull(ETDump.status().getOwner());
    assertNull(ETDump.getETDumpData());
    assertNull(CaptureOwner.REMOTE.start(OPTIONS));
  }

  @Test
  void drainingDuringRunsGivesEachRunOnce() throws Exception {
    CaptureOwner.REMOTE.start(OPTIONS);
    assertNull(CaptureOwner.REMOTE.drain());
    List<Long> seen = new ArrayList<>();
    Runnable drainer =
        () -> {
          while (seen.size() < 3000) {
            byte[] trace = CaptureOwner.REMOTE.drain();
            if (trace != null) {
              Arrays.stream(Trace.of(trace).sequence()).forEach(seen::add);
            }
          }
        };
    Checks.together(List.of(() -> IntStream.range(0, 3000).forEach(i -> run()), drainer));
    assertEquals(LongStream.range(0, 3000).boxed().toList(), seen);
    assertEquals(3000, CaptureOwner.REMOTE.status().getRunsRecorded());
  }

  @Test
  void noRaceTakesTheAppsRunsOrStopsItsCapture() throws Exception {
    AtomicBoolean done = new AtomicBoolean();
    Runnable app =
        () -> {
          try {
            for (int i = 0; i < 2000; i++) {
              ETDump.enableProfiling();
              run();
              ProfilingStatus status = ETDump.status();
              assertTrue(status.isEnabled() && status.getRunsKept() == 1, status::toString);
              ETDump.disableProfiling();
              ETDump.clear();
            }
          } finally {
            done.set(true);
          }
        };
    Runnable remote =
        () -> {
          while (!done.get()) {
            CaptureOwner.REMOTE.start(OPTIONS);
            assertNull(CaptureOwner.REMOTE.getData());
            assertNull(CaptureOwner.REMOTE.drain());
            CaptureOwner.REMOTE.release();
          }
        };
    Checks.together(List.of(app, remote));
  }
}
