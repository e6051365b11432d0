package dev.etprof.internal;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The app's own capture comes first. */
class OwnerTest extends WithRecordedModel {
  private static final Settings ALL = new Settings();

  private final Owner remote = new Owner(CAPTURE, Owner.Rank.REMOTE);
  private final Owner adb = new Owner(CAPTURE, Owner.Rank.ADB);

  @ParameterizedTest
  @EnumSource(names = {"ADB", "REMOTE"})
  void theAppsCaptureIsSafeWhileItIsOnOrUnread(Owner.Rank rank) {
    Owner other = new Owner(CAPTURE, rank);
    assertNull(other.start(ALL));
    assertTrue(CAPTURE.enable(ALL));
    assertTrue(other.start(ALL).contains("app's own capture"));
    recorded.run(1);
    assertFalse(other.stop());
    assertFalse(other.release());
    assertNull(other.status());
    assertNull(other.read());
    assertEquals(List.of(), drain(other));
    assertTrue(CAPTURE.status().enabled);
    assertEquals("app", CAPTURE.status().owner);
    assertNull(CAPTURE.status().lastError);

    CAPTURE.disable();
    assertNotNull(other.start(ALL));
    assertEquals(1, Trace.of(CAPTURE.read()).inferences());
    CAPTURE.clear();
    assertNull(other.start(ALL));
  }

  @Test
  void adbOutranksTheRemotePolicy() {
    assertNull(remote.start(ALL));
    assertNull(adb.start(ALL));
    assertNull(adb.start(ALL));
    assertTrue(remote.start(ALL).contains("adb"));
    recorded.run(1);
    assertTrue(adb.stop());
    assertFalse(CAPTURE.status().enabled);
    assertArrayEquals(CAPTURE.read(), adb.read());
    assertTrue(adb.release());
    assertNull(CAPTURE.status().owner);
    assertNull(CAPTURE.read());
    assertNull(remote.start(ALL));
  }

  @Test
  void drainingDuringRunsGivesEachRunOnce() {
    remote.start(ALL);
    assertEquals(List.of(), drain(remote));
    List<Long> seen = new ArrayList<>();
    var runs = CompletableFuture.runAsync(() -> recorded.run(3000));
    while (!runs.isDone()) {
      seen.addAll(drain(remote));
    }
    seen.addAll(drain(remote));
    assertEquals(LongStream.range(0, 3000).boxed().toList(), seen);
    assertEquals(3000, remote.status().runsRecorded);
  }

  @Test
  void noRaceTakesTheAppsRunsOrStopsItsCapture() {
    Settings small = new Settings();
    small.captureBytes = 64 << 10;
    Runnable ownCaptures =
        () -> {
          for (int i = 0; i < 2000; i++) {
            CAPTURE.enable(small);
            recorded.run(1);
            Status status = CAPTURE.status();
            assertTrue(status.enabled && status.runsKept == 1);
            CAPTURE.disable();
            CAPTURE.clear();
          }
        };
    var app = CompletableFuture.runAsync(ownCaptures);
    while (!app.isDone()) {
      remote.start(small);
      assertNull(remote.read());
      assertEquals(List.of(), drain(remote));
      remote.release();
    }
    app.join();
  }

  /** Takes the owner's inferences out of the capture, and returns their sequence numbers. */
  private static List<Long> drain(Owner owner) {
    owner.setAside();
    List<Long> places = new ArrayList<>();
    for (var batch = owner.batches.poll(); batch != null; batch = owner.batches.poll()) {
      long[] sequence = Trace.of(batch.encode(batch.runsKept())).sequence();
      Arrays.stream(sequence).filter(place -> place >= 0).forEach(places::add);
      batch.free();
    }
    return places;
  }
}
