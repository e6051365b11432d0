package dev.etprof.runner;

import java.io.IOException;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.List;

/** One line of the job: its kind, a space, and its fields as in a URL's query. */
final class Step {
  final String kind;
  private final List<String> names = new ArrayList<>();
  private final List<String> values = new ArrayList<>();

  Step(String line) throws IOException {
    String[] parts = line.split(" ");
    kind = parts[0];
    for (String field : parts.length > 1 ? parts[1].split("&") : new String[0]) {
      int equals = field.indexOf('=');
      names.add(field.substring(0, equals));
      values.add(URLDecoder.decode(field.substring(equals + 1), "UTF-8"));
    }
  }

  /** Returns every value of a field that may be repeated or absent. */
  List<String> list(String name) {
    List<String> found = new ArrayList<>();
    for (int i = 0; i < names.size(); i++) {
      if (names.get(i).equals(name)) {
        found.add(values.get(i));
      }
    }
    return found;
  }

  String text(String name) {
    if (!names.contains(name)) {
      throw mismatch("The step " + kind + " lacks " + name);
    }
    return values.get(names.indexOf(name));
  }

  long number(String name) {
    return Long.parseLong(text(name));
  }

  /** Reads whole numbers with spaces between them. */
  static long[] toNumbers(String text) {
    String[] words = text.isEmpty() ? new String[0] : text.split(" ");
    long[] numbers = new long[words.length];
    for (int i = 0; i < numbers.length; i++) {
      numbers[i] = Long.parseLong(words[i]);
    }
    return numbers;
  }

  static RuntimeException mismatch(String what) {
    return new IllegalArgumentException(
        what + ". The harness and the runner are of different versions.");
  }
}
