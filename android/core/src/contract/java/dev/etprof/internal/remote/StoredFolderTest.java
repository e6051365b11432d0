package dev.etprof.internal.remote;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.etprof.internal.Trace;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Folders that earlier releases left on a device are uploaded whole. */
class StoredFolderTest extends WithPolicy {
  private void launchOn(String sample) throws IOException {
    Path stored = Fixtures.FORMATS.resolve("spool").resolve(sample);
    try (Stream<Path> files = Files.walk(stored)) {
      for (Path file : files.filter(Files::isRegularFile).toArray(Path[]::new)) {
        File copy = new File(folder, stored.relativize(file).toString());
        copy.getParentFile().mkdirs();
        Files.copy(file, copy.toPath());
      }
    }
    policy.tick();
  }

  @Test
  void theFirstReleasesFolder() throws IOException {
    launchOn("v1");
    assertEquals(3, upload().stream().mapToLong(Trace::inferences).sum());
    assertAccount(0, Collections.emptyMap());
  }

  /** Its app was killed with seven runs in the spool, two in memory, and one cleared. */
  @Test
  void theSecondReleasesFolder() throws IOException {
    launchOn("v2");
    assertEquals(7, upload().stream().mapToLong(Trace::inferences).sum());
    assertEquals(2, received.stream().mapToLong(Trace::lost).sum());
    launch(new Caps());
    policy.tick();
    assertEquals(10, policy.status().getRunsRecorded());
    assertEquals(7, policy.status().getRunsUploaded());
    assertEquals("{app_ended=2, cleared=1}", policy.status().getRunsLostByReason().toString());
  }
}
