package dev.etprof.internal;

import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.Map;

/** Writes JSON from front to back, and places the commas. Android's own classes need a phone. */
public final class Json {
  private final StringBuilder text = new StringBuilder();

  /** Opens an object or an array. */
  public Json open(char bracket) {
    next().append(bracket);
    return this;
  }

  public Json close(char bracket) {
    text.append(bracket);
    return this;
  }

  public Json key(String name) {
    string(name).text.append(':');
    return this;
  }

  public Json number(long value) {
    next().append(value);
    return this;
  }

  /** Writes true, null, a fraction, or text that is JSON already. */
  public Json literal(Object value) {
    next().append(value);
    return this;
  }

  public Json string(String value) {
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
  public Json put(String name, String value) {
    return value.isEmpty() ? this : key(name).string(value);
  }

  public Json put(String name, long value) {
    return key(name).number(value);
  }

  /** Leaves out false. */
  public Json put(String name, boolean value) {
    return value ? key(name).literal(true) : this;
  }

  public Json put(String name, Map<String, String> labels) {
    key(name).open('{');
    for (Map.Entry<String, String> label : labels.entrySet()) {
      put(label.getKey(), label.getValue());
    }
    return close('}');
  }

  /** Writes the value at this place in the comma-separated {@code values}, if there is one. */
  public Json putChoice(String name, String values, int place) {
    String[] names = values.split(",");
    return place >= 0 && place < names.length ? put(name, names[place]) : this;
  }

  /** Writes the keys that contexts, generations and deaths share. */
  public Json putCircumstances(int method, String tag, int thermalStatus, int batterySaver) {
    return put(TrailerKeys.CONTEXT_METHOD, method)
        .put(TrailerKeys.CONTEXT_TAG, tag)
        .putChoice(
            TrailerKeys.CONTEXT_THERMAL_STATUS, TrailerKeys.THERMAL_STATUS_VALUES, thermalStatus)
        .putChoice(
            TrailerKeys.CONTEXT_BATTERY_SAVER, TrailerKeys.BATTERY_SAVER_VALUES, batterySaver);
  }

  /** {@code numbers} has, for each input, -1 if it is no tensor, or else its rank and sizes. */
  public Json putShapes(long[] numbers) {
    key(TrailerKeys.CONTEXT_SHAPES).open('[');
    for (int at = 0; at < numbers.length; ) {
      long rank = numbers[at++];
      if (rank < 0) {
        literal(null);
      } else {
        open('[');
        for (int i = 0; i < rank && at < numbers.length; i++) {
          number(numbers[at++]);
        }
        close(']');
      }
    }
    return close(']');
  }

  @Override
  public String toString() {
    return text.toString();
  }

  public byte[] bytes() {
    return text.toString().getBytes(StandardCharsets.UTF_8);
  }

  private StringBuilder next() {
    boolean isFirst = text.length() == 0 || "{[:".indexOf(text.charAt(text.length() - 1)) >= 0;
    return isFirst ? text : text.append(',');
  }
}
