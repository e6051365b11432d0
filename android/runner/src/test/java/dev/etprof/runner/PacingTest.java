package dev.etprof.runner;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class PacingTest {
  private static final class Scripted implements Timed {
    private final List<Long> times = new ArrayList<>();
    private int made;

    Scripted(String text) {
      for (String word : text.split(" ")) {
        long[] parts = Step.toNumbers(word.replace('x', ' '));
        int count = parts.length == 1 ? 1 : (int) parts[0];
        times.addAll(Collections.nCopies(count, parts[parts.length - 1]));
      }
    }

    @Override
    public long timeOneRun() {
      made++;
      return lastRunNanos();
    }

    @Override
    public long lastRunNanos() {
      return times.get(made % times.size());
    }
  }

  static Stream<String> cases() throws IOException {
    return Files.readAllLines(Paths.get(System.getProperty("etprof.root"), "tests/jobs/pacing.txt"))
        .stream()
        .filter(line -> !line.isEmpty() && !line.startsWith("#"));
  }

  @ParameterizedTest
  @MethodSource("cases")
  void givesTheRunsThatTheContractLists(String line) {
    String[] parts = line.split(" [|=] ");
    long[] given = Step.toNumbers(parts[0].split(" ", 2)[1]);
    List<Timed> invocations = new ArrayList<>();
    for (int i = 1; i < parts.length - 1; i++) {
      invocations.add(new Scripted(parts[i]));
    }
    StringBuilder found = new StringBuilder();
    if (line.startsWith("warmup")) {
      WarmUp made = WarmUp.run(invocations.get(0), given[0], given[1]);
      found.append(Reply.spaced(new long[] {made.runs, made.settled ? 1 : 0}));
    } else {
      Phase phase = new Phase((int) given[0], (int) given[1], given[2]);
      long[][] times = phase.timeInTurns(invocations, given[3] != 0);
      for (int i = 0; i < times.length; i++) {
        long made = ((Scripted) invocations.get(i)).made;
        found.append(Reply.spaced(new long[] {times[i].length, made}));
      }
    }
    assertEquals(parts[parts.length - 1], found.toString().trim());
  }
}
