package org.pytorch.executorch;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;

/** Enough of docs/trace-format.md to check a capture. The Python tests read the events. */
record Trace(String body, String trailer) {
  static Trace current() {
    return of(ETDump.getETDumpData());
  }

  /** Fails unless the bytes are a whole trace. */
  static Trace of(byte[] bytes) {
    assertNotNull(bytes, "nothing was captured");
    ByteBuffer in = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    int end = 4 + in.getInt(0);
    String body = new String(bytes, 0, end + 4, StandardCharsets.ISO_8859_1);
    assertEquals("ED00", body.substring(8, 12));
    assertEquals("ETPF", body.substring(end));
    int size = in.getInt(end + 8);
    assertEquals(bytes.length, end + 12 + size);
    return new Trace(body, new String(bytes, end + 12, size, StandardCharsets.UTF_8));
  }

  boolean hasEvent(String name) {
    return body.contains(name + '\0');
  }

  /** Each inference's place among its method's runs, and -1 for each load. */
  long[] sequence() {
    return column("sequence");
  }

  long inferences() {
    return Arrays.stream(sequence()).filter(place -> place >= 0).count();
  }

  long[] column(String key) {
    return numbers(find(key, "\\[([^\\]]*+)").get(0));
  }

  /** Every string or number under that key, unquoted. */
  List<String> values(String key) {
    return find(key, "\"?([^\",}]*+)");
  }

  static long[] numbers(String text) {
    return Pattern.compile("-?\\d+")
        .matcher(text)
        .results()
        .mapToLong(match -> Long.parseLong(match.group()))
        .toArray();
  }

  private List<String> find(String key, String pattern) {
    var matcher = Pattern.compile("\"" + key + "\": ?" + pattern).matcher(trailer);
    return matcher.results().map(match -> match.group(1)).toList();
  }
}
