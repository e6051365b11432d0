package dev.etprof.monitor;

import java.nio.charset.StandardCharsets;
import java.util.Locale;

/** Writes JSON from front to back, and places the commas. Android's own classes need a phone. */
final class Json {
  private final StringBuilder text = new StringBuilder();

  /** Opens an object or an array. */
  Json open(char bracket) {
    next().append(bracket);
    return this;
  }

  Json close(char bracket) {
    text.append(bracket);
    return this;
  }

  Json key(String name) {
    string(name).text.append(':');
    return this;
  }

  Json number(long value) {
    next().append(value);
    return this;
  }

  /** Writes true, null or a fraction. */
  Json literal(Object value) {
    next().append(value);
    return this;
  }

  Json string(String value) {
    next().append('"');
    for (char c : value.toCharArray()) {
      if (c < ' ' || c == '"' || c == '\\') {
        text.append(String.format(Locale.ROOT, "\\u%04x", (int) c));
      } else {
        text.append(c);
      }
    }
    text.append('"');
    return this;
  }

  /** Leaves out an empty text. */
  Json put(String name, String value) {
    return value.isEmpty() ? this : key(name).string(value);
  }

  Json put(String name, long value) {
    return key(name).number(value);
  }

  /** Leaves out false. */
  Json put(String name, boolean value) {
    return value ? key(name).literal(true) : this;
  }

  byte[] bytes() {
    return text.toString().getBytes(StandardCharsets.UTF_8);
  }

  private StringBuilder next() {
    boolean isFirst = text.length() == 0 || "{[:".indexOf(text.charAt(text.length() - 1)) >= 0;
    return isFirst ? text : text.append(',');
  }
}
