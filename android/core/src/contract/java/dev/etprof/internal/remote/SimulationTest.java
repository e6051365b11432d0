package dev.etprof.internal.remote;

import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.stream.Collectors.groupingBy;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.etprof.internal.Trace;
import dev.etprof.internal.remote.Simulation.Spooled;
import dev.etprof.remote.RemoteStatus;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Judges many simulated lives. ETPROF_SIMULATIONS asks for more of them. */
class SimulationTest {
  private static final int SEEDS =
      Integer.parseInt(System.getenv().getOrDefault("ETPROF_SIMULATIONS", "12"));
  private static final long DAY = DAYS.toMillis(1);

  @Test
  void theCountsAddUpAndNoLimitIsPassed(@TempDir File folder) throws IOException {
    Map<String, Long> totals = new TreeMap<>();
    for (int seed = 0; seed < SEEDS; seed++) {
      boolean kills = seed % 4 != 0;
      Simulation world = new Simulation(new File(folder, "seed " + seed), seed, kills);
      try {
        world.live(2000);
        RemoteStatus end = checkCounts(world, kills);
        checkLimits(world);
        end.getRunsLostByReason().forEach((why, runs) -> totals.merge(why, runs, Long::sum));
        totals.merge("uploaded", end.getRunsUploaded(), Long::sum);
        totals.merge("died", end.getRunsDied(), Long::sum);
      } catch (AssertionError e) {
        throw new AssertionError("seed " + seed + ": " + e.getMessage(), e);
      }
    }
    // LargeRunsTest covers capture_full, which takes a larger model.
    String fates = "uploaded died app_ended cleared not_written over_quota spool_full";
    for (String fate : fates.split(" ")) {
      assertTrue(totals.getOrDefault(fate, 0L) > 0, "the simulation no longer reaches " + fate);
    }
  }

  private static RemoteStatus checkCounts(Simulation world, boolean kills) throws IOException {
    SimulatedApp last = world.relaunch();
    RemoteStatus start = last.policy.status();
    long accounted = start.getRunsUploaded() + world.runsOnDisk() + start.getRunsLost();
    assertEquals(world.runsRecorded, accounted, "uploaded + waiting + lost");
    assertEquals(world.deaths.size(), start.getRunsDied());
    assertEquals(start.getRunsRecorded(), accounted + start.getRunsDied());
    if (!kills) {
      assertFalse(start.getRunsLostByReason().containsKey("app_ended"));
    }

    RemoteStatus end = world.drain(last);
    assertEquals(0, end.getRunsWaiting());
    assertEquals(start.getRunsLost(), end.getRunsLost());
    checkServer(world);
    return end;
  }

  /** The server can account for each run from the files alone. */
  private static void checkServer(Simulation world) {
    assertEquals(0, world.contradictions);
    long runs = 0;
    long died = 0;
    List<String> tags = new ArrayList<>();
    for (Map.Entry<String, Trace> file : world.received.entrySet()) {
      Trace trace = file.getValue();
      // The app may die before it hears that a trace arrived, and then evict it as never sent.
      runs += world.acknowledged.contains(file.getKey()) ? trace.inferences() : 0;
      runs += trace.lost();
      died += trace.deaths();
      tags.addAll(trace.values("tag"));
    }
    assertEquals(world.runsRecorded, runs, "uploaded + lost, by the server's count");
    assertEquals(world.deaths.size(), died);
    world.deaths.forEach(tag -> assertEquals(1, Collections.frequency(tags, tag), tag));
  }

  private static void checkLimits(Simulation world) {
    assertEquals(0, world.earlyRetries, "tries before Retry-After was over");
    world.spooled.forEach(trace -> assertWithin(0, trace.spoolBytes(), Simulation.SPOOL_BYTES));
    for (var own : world.spooled.stream().collect(groupingBy(Spooled::request)).entrySet()) {
      assertWithin(0, own.getValue().stream().mapToLong(Spooled::runs).sum(), own.getKey());
      long bytes = own.getValue().stream().mapToLong(Spooled::bytes).sum();
      assertWithin(0, bytes, Simulation.REQUEST_BYTES);
    }
    checkDays(world, Spooled::runs, world.caps.runsPerDay);
    checkDays(world, Spooled::bytes, world.caps.bytesPerDay);
  }

  /** A span of time touches at most this many of the app's days; one from the start, one fewer. */
  private static void checkDays(Simulation world, ToLongFunction<Spooled> size, long limit) {
    List<Spooled> traces = world.spooled;
    for (int first = 0; first < traces.size(); first++) {
      long from = first == 0 ? 0 : traces.get(first).time() - DAY;
      long sum = 0;
      for (Spooled trace : traces.subList(first, traces.size())) {
        sum += size.applyAsLong(trace);
        assertWithin(0, sum, limit * ((trace.time() - from + world.furthestClockAhead) / DAY + 1));
      }
    }
  }

  private static void assertWithin(long least, long value, long most) {
    assertTrue(least <= value && value <= most, () -> value + " is not " + least + " to " + most);
  }
}
