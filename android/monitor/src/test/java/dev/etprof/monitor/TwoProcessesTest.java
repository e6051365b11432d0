package dev.etprof.monitor;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.etprof.internal.WithRecordedModel;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The lock on the folder, between real processes. */
class TwoProcessesTest extends WithRecordedModel {
  public static void main(String[] arguments) throws IOException, InterruptedException {
    System.out.println(start(new File(arguments[0])).status());
    System.in.read();
  }

  private static RemoteProfiling start(File folder) throws InterruptedException {
    RemoteProfiling profiling = new RemoteProfiling(folder, trace -> {});
    profiling.apply(Map.of("enable_profiling", "true")::get);
    profiling.await(60, SECONDS);
    return profiling;
  }

  @Test
  void theSecondSaysWhyItIsOffAndTakesOverAfterKill(@TempDir File folder) throws Exception {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String classes = System.getProperty("java.class.path");
    Process first =
        new ProcessBuilder(java, "-cp", classes, getClass().getName(), folder.getPath()).start();
    try {
      assertTrue(first.inputReader().readLine().startsWith("recording"));
      RemoteProfiling second = start(folder);
      assertFalse(second.status().isRecording());
      assertTrue(second.status().getReason().contains("another process"));
      first.destroyForcibly().waitFor();
      second.flush();
      second.await(60, SECONDS);
      assertTrue(second.status().isRecording());
      second.close();
      second.await(60, SECONDS);
    } finally {
      first.destroyForcibly();
    }
  }
}
