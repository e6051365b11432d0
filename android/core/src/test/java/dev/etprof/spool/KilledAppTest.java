package dev.etprof.spool;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.etprof.internal.Machine;
import dev.etprof.internal.spool.TraceFolder;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Kills an app again and again while it writes, uploads and deletes as fast as it can. */
@Tag("slow")
class KilledAppTest {
  private static final int KILLS = 20;

  /** Prints each trace that the spool has accepted, and each that its server has received. */
  static final class App {
    public static void main(String[] arguments) {
      Uploader server =
          file -> {
            int number = SpoolTest.numberOf(file);
            LockSupport.parkNanos(500_000); // on the wire: neither here nor there
            System.out.println("received " + number);
          };
      Spool spool = new Spool(new File(arguments[0]), Long.MAX_VALUE, server);
      int first = Integer.parseInt(arguments[1]);
      for (int number = first; number < first + 10_000; number++) {
        if (spool.store(SpoolTest.trace(number, 20_000), Long.MAX_VALUE) > 0) {
          System.out.println("spooled " + number);
        }
      }
    }
  }

  @Test
  void everySpooledTraceIsReceivedOrStillThereAndWhole(@TempDir File folder) throws Exception {
    Set<Integer> spooled = new TreeSet<>();
    Set<Integer> received = new TreeSet<>();
    Random random = new Random(0);
    for (int launch = 0; launch < KILLS; launch++) {
      for (String line : launchAndKill(folder, launch * 10_000, random)) {
        String[] words = line.split(" ");
        (words[0].equals("spooled") ? spooled : received).add(Integer.parseInt(words[1]));
      }
      Set<Integer> lost = new TreeSet<>(spooled);
      lost.removeAll(received);
      List<File> waiting = new TraceFolder(new Machine(), folder).oldestFirst();
      for (File file : waiting) {
        lost.remove(SpoolTest.numberOf(file));
      }
      assertEquals(Set.of(), lost, "after kill " + launch);
      assertTrue(folder.list().length <= waiting.size() + 1, "half-written files pile up");
    }
    assertFalse(spooled.isEmpty() || received.isEmpty());

    try (Spool last = new Spool(folder, Long.MAX_VALUE, f -> received.add(SpoolTest.numberOf(f)))) {
      for (int i = 0; i < 6000 && last.status().getWaiting() > 0; i++) {
        Thread.sleep(10);
      }
      assertEquals(0, last.status().getWaiting());
    }
    assertTrue(received.containsAll(spooled));
  }

  private static List<String> launchAndKill(File folder, int first, Random random)
      throws IOException, InterruptedException {
    Process app =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:-UsePerfData",
                "-cp",
                System.getProperty("java.class.path"),
                App.class.getName(),
                folder.getPath(),
                Integer.toString(first))
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    List<String> lines = new ArrayList<>();
    try (BufferedReader output = app.inputReader()) {
      for (int i = 1 + random.nextInt(12); i > 0; i--) {
        lines.add(output.readLine());
        assertNotNull(lines.get(lines.size() - 1), "the app ended by itself");
      }
      LockSupport.parkNanos(random.nextInt(5_000_000));
      app.toHandle().destroyForcibly(); // SIGKILL; unlike Process's own, it leaves the pipe open
      output.lines().forEach(lines::add);
    } finally {
      app.destroyForcibly().waitFor();
    }
    return lines;
  }
}
