package dev.etprof.internal.remote;

import static dev.etprof.internal.remote.Fixtures.on;
import static java.util.concurrent.TimeUnit.DAYS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.etprof.internal.RecordedModel;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Arrays;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each model, and each version of the app, gets its part of the quotas. */
class SharingTest extends WithPolicy {
  @AfterEach
  void forgetVersion() {
    CAPTURE.setLabel("app_version", null);
  }

  /** Returns how many of the runs reached the spool. */
  private long spooledOf(String model, int runs) throws IOException {
    long before = spooledRuns();
    try (RecordedModel other = new RecordedModel(model)) {
      other.run(runs);
    }
    policy.flush();
    return spooledRuns() - before;
  }

  @Test
  void busyModelsLeaveTheOthersTheirQuota() throws IOException {
    apply(on());
    recorded.run(500);
    assertEquals(100 + 5, spooledOf("lookup.pte", 5));
    launch(new Caps());
    apply(on());
    assertEquals(0, spooledOf("add.pte", 10));
    assertEquals(95, spooledOf("lookup.pte", 500));
    assertEquals(0, policy.status().getRunsLost());
  }

  @Test
  void newVersionsOfTheAppStartAfreshAndRollbacksDoNot() throws IOException {
    long[] spooled = new long[3];
    String[] versions = {"1.0", "1.1", "1.0"};
    for (int i = 0; i < versions.length; i++) {
      CAPTURE.setLabel("app_version", versions[i]);
      launch(new Caps());
      apply(on());
      spooled[i] = spooledOf("add.pte", 150);
      clocks.pass(DAYS.toMillis(2));
    }
    assertEquals("[100, 100, 0]", Arrays.toString(spooled));
  }

  @Test
  void eachModelMayUseHalfOfWhatTheOthersLeaveOfTheDay() throws IOException {
    apply(on("max_runs=1000000", "duration_s=999999"));
    assertEquals(500, spooledOf("add.pte", 2000));
    assertEquals(250, spooledOf("lookup.pte", 2000));
    assertEquals(0, spooledOf("add.pte", 2000));
    CAPTURE.setLabel("app_version", "2");
    policy.flush();
    assertEquals(125, spooledOf("add.pte", 2000));
    clocks.pass(DAYS.toMillis(1));
    policy.flush();
    // The capture ends at the first day's limit, and the next step starts another.
    assertEquals(500, spooledOf("add.pte", 2000) + spooledOf("add.pte", 2000));
  }

  @Test
  void modelsThatUseUpTheirBytesLeaveTheOthersTheirs() throws IOException {
    launch(new Caps().withRunsPerDay(Long.MAX_VALUE));
    apply(on("max_bytes=65536", "max_runs=1000000"));
    for (int i = 0; i < 100 && !policy.status().getReason().contains("used up"); i++) {
      runAndStep(1000);
    }
    assertEquals(0, spooledOf("add.pte", 10));
    assertTrue(Arrays.stream(traces()).mapToLong(File::length).sum() <= 65536);
    assertEquals(10, spooledOf("lookup.pte", 10));
  }

  @Test
  void newNamesForOneFileGetNoNewQuota(@TempDir Path names) throws IOException {
    apply(on());
    runAndStep(100);
    Path model = Paths.get(System.getProperty("etprof.models"), "add.pte");
    assertEquals(0, spooledOf(Files.copy(model, names.resolve("copy.pte")).toString(), 10));
  }
}
