package dev.etprof.runner;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Arrays;
import java.util.List;
import java.util.function.IntToLongFunction;
import org.junit.jupiter.api.Test;

class PhaseTest {
  private static Phase twoToFiftyRunsIn1000Nanos() {
    return new Phase(2, 50, 1000);
  }

  private static int runsMade(IntToLongFunction nanosOfRun) {
    Phase phase = twoToFiftyRunsIn1000Nanos();
    for (int run = 0; !phase.isOver(); run++) {
      phase.add(nanosOfRun.applyAsLong(run));
    }
    return phase.times().length;
  }

  @Test
  void slowerModelsGetFewerRuns() {
    assertEquals(50, runsMade(run -> 1));
    assertEquals(10, runsMade(run -> 100));
    assertEquals(2, runsMade(run -> 5000));
  }

  @Test
  void preemptedRunsDoNotUseUpTheTime() {
    assertEquals(10, runsMade(run -> run % 3 == 0 ? 5000 : 100));
  }

  @Test
  void modelsStopTogetherOnceEachHasItsLeastRuns() {
    Phase slow = twoToFiftyRunsIn1000Nanos();
    Phase fast = twoToFiftyRunsIn1000Nanos();
    List<Phase> both = Arrays.asList(slow, fast);
    slow.add(5000);
    slow.add(5000);
    fast.add(1);
    assertFalse(Phase.areOver(both));
    fast.add(1);
    assertTrue(Phase.areOver(both));
  }
}
