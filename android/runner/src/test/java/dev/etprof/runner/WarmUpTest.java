package dev.etprof.runner;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.function.LongUnaryOperator;
import org.junit.jupiter.api.Test;

class WarmUpTest {
  private static final long MS = 1_000_000;

  private static WarmUp warmUp(LongUnaryOperator nanosOfRun) {
    WarmUp warmUp = new WarmUp(30 * MS, 1000 * MS);
    while (!warmUp.isOver()) {
      warmUp.add(nanosOfRun.applyAsLong(warmUp.runs()));
    }
    return warmUp;
  }

  @Test
  void steadyTimesSettleAtTheMinimum() {
    WarmUp warmUp = warmUp(run -> MS);
    assertTrue(warmUp.hasSettled());
    assertEquals(30, warmUp.runs());
  }

  @Test
  void veryShortRunsStillFillTheMinimum() {
    assertTrue(warmUp(run -> 500).runs() >= 60_000);
  }

  @Test
  void fallingTimesSettleOnlyOnceTheyAreLevel() {
    WarmUp warmUp = warmUp(run -> MS + Math.max(0, 100 - run) * MS / 25);
    assertTrue(warmUp.hasSettled());
    assertTrue(warmUp.runs() > 100, "stopped after " + warmUp.runs());
  }

  @Test
  void preemptedRunsDoNotPreventSettling() {
    assertTrue(warmUp(run -> run % 7 == 3 ? 5 * MS : MS).hasSettled());
  }

  @Test
  void theCapEndsTimesThatNeverSettle() {
    assertFalse(warmUp(run -> (10 + run % 2 * 10) * MS).hasSettled());
  }

  @Test
  void modelSlowerThanTheCapRunsOnce() {
    WarmUp warmUp = warmUp(run -> 6000 * MS);
    assertFalse(warmUp.hasSettled());
    assertEquals(1, warmUp.runs());
  }
}
