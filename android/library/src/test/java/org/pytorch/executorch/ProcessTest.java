package org.pytorch.executorch;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.pytorch.executorch.Checks.assertMentions;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.RepetitionInfo;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What concerns a whole process, each in a JVM of its own. */
@Tag("slow")
class ProcessTest {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  @EnabledOnOs(OS.LINUX)
  void aMillionProfiledRunsHoldMemoryFlat(boolean switching) throws Exception {
    System.out.print(run(Soak.class, folder.resolve("soak.etdump"), switching));
  }

  @RepeatedTest(6)
  void exitDuringRunsNeitherHangsNorCrashes(RepetitionInfo repetition) throws Exception {
    run(ExitDuringRuns.class, repetition.getCurrentRepetition() % 2 == 0);
  }

  @Test
  void untilProfilingIsEnabledNoCallLoadsTheNativeLibrary() throws Exception {
    run(NeverEnabled.class, folder.resolve("trace"));
  }

  @Test
  void aFullHeapFailsTheReadButNotTheAppOrTheCapture() throws Exception {
    run(FullHeap.class, folder.resolve("trace"));
  }

  static final class ExitDuringRuns {
    public static void main(String[] args) {
      Semaphore runs = new Semaphore(0);
      ETDump.enableProfiling();
      for (String name : List.of("convnet_xnnpack", "add")) {
        Module module = Module.load(Models.path(name + ".pte"), Module.LOAD_MODE_FILE, 3);
        EValue[] inputs = Models.inputs(name);
        Checks.startDaemon(
            () -> {
              while (true) {
                module.forward(inputs);
                runs.release(name.equals("add") ? 0 : 1);
              }
            });
      }
      runs.acquireUninterruptibly(3);
      if (Boolean.parseBoolean(args[0])) {
        System.exit(0);
      }
    }
  }

  static final class NeverEnabled {
    public static void main(String[] args) {
      assertFalse(ETDump.isProfilingEnabled());
      assertNull(ETDump.getETDumpData());
      assertFalse(ETDump.writeETDump(args[0]));
      ETDump.disableProfiling();
      ETDump.clear();
      ETDump.setLabel("app", "test");
      assertTrue(ETDump.status().isEmpty());
      assertFalse(NativeLibrary.isLoaded());
    }
  }

  static final class FullHeap {
    public static void main(String[] args) {
      EValue[] inputs = Models.inputs("chain400");
      Module module = Models.load("chain400");
      ETDump.enableProfiling(ProfilingOptions.builder().captureBytes(64 << 20).build());
      while (ETDump.status().getRunsDropped() == 0) {
        module.forward(inputs);
      }
      assertNull(ETDump.getETDumpData());
      assertMentions(ETDump.status().getLastError(), "OutOfMemoryError", "captureBytes");
      assertTrue(ETDump.writeETDump(args[0]));
      Models.assertWorks("chain400", module);
    }
  }

  private String run(Class<?> program, Object... arguments) throws Exception {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    // A small, fixed heap and no late compiler, so that growth in memory is the library's.
    command.addAll(List.of("-Xms32m", "-Xmx32m", "-XX:+AlwaysPreTouch", "-XX:+UseSerialGC"));
    command.addAll(List.of("-XX:TieredStopAtLevel=1", "-Xcheck:jni"));
    command.add("-Detprof.models=" + Models.path(""));
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), program.getName()));
    Arrays.stream(arguments).map(Object::toString).forEach(command::add);
    File log = folder.resolve("output").toFile();
    Process child =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log).start();
    try {
      assertTrue(child.waitFor(5, TimeUnit.MINUTES), "the process hangs");
    } finally {
      child.destroyForcibly();
    }
    String output = Files.readString(log.toPath());
    assertEquals(0, child.exitValue(), output);
    assertFalse(output.toLowerCase(Locale.ROOT).contains("warning"), output);
    return output;
  }
}
