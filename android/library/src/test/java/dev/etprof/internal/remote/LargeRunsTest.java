package dev.etprof.internal.remote;

import static dev.etprof.internal.remote.Fixtures.on;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.etprof.internal.RecordedModel;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Quotas count gzipped bytes, and runs with operators are several times larger in memory. */
class LargeRunsTest extends WithPolicy {
  private void use(String model) {
    recorded.close();
    recorded = new RecordedModel(model);
  }

  @Test
  void theSmallestQuotaIsFilledAndTheRestIsCounted() throws IOException {
    use("chain400.pte");
    apply(on("max_bytes=65536"));
    runAndStep(100);
    long kept = spooledRuns();
    long bytes = traces()[0].length();
    assertTrue(kept >= 4 && bytes > 45_000 && bytes <= 65536, kept + " runs in " + bytes);
    assertAccount(kept, Map.of("over_quota", 100 - kept));
    assertStatus(true, "quota of bytes is used up");
    runAndStep(1);
    assertEquals(100, policy.status().getRunsRecorded());
  }

  @Test
  void runsThatFitTheQuotaAreAllKept() throws IOException {
    use("chain400.pte");
    apply(on("max_runs=1000"));
    runAndStep(200); // 7 MiB in memory, against a quota of 4 MiB
    assertAccount(200, Map.of());
  }

  @Test
  void fillingCapturesAreSpooledEarlyAndDropsUseNoQuota() throws IOException {
    use("chain400.pte");
    launch(new Caps().withBytesPerDay(1 << 30).withRunsPerDay(2000));
    apply(on("max_runs=800", "max_bytes=100000000"));
    recorded.run(250);
    policy.tick();
    assertEquals(250, spooledRuns());
    recorded.run(550);
    policy.tick();
    long dropped = 800 - spooledRuns();
    assertAccount(800 - dropped, Map.of("capture_full", dropped));
    runAndStep(200);
    assertEquals(800, spooledRuns());
  }
}
