package dev.etprof.internal;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PhoneTest {
  @ParameterizedTest
  @CsvSource({
    "MemTotal:        2850000 kB, 3",
    "MemTotal:        3700000 kB, 4",
    "MemTotal:        7300000 kB, 8",
    "MemTotal:       11300000 kB, 12",
    "MemTotal:       15400000 kB, 16",
    "MemFree: 5 kB,",
    ","
  })
  void memoryIsNamedAsOnTheBox(String line, String gb) {
    assertEquals(gb, Phone.ramGb(line));
  }
}
