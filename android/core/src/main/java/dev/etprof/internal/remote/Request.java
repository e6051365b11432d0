package dev.etprof.internal.remote;

import dev.etprof.remote.RemoteValues;
import java.text.ParseException;
import java.text.SimpleDateFormat;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TimeZone;
import java.util.TreeSet;

/** What the server asks for, read once from the activated values. */
final class Request {
  private static final int MAX_VALUE_LENGTH = 20_000;

  /** Why nothing may be recorded, or null if the other fields hold. */
  String refusal;

  boolean operators;
  double sampleRate;
  long slowerThanNanos;
  long maxRuns;
  long maxBytes;
  long durationMillis;
  long expiresAtMillis;
  final Set<String> models = new TreeSet<>();
  final List<String> missingKeys = new ArrayList<>();

  Request(String refusal) {
    this.refusal = refusal;
  }

  Request(RemoteValues values) {
    try {
      read(values);
    } catch (ParseException e) {
      // A bad value means off. Using the default for a mistyped "0,01" would record every run.
      refusal = e.getMessage();
    } catch (RuntimeException e) {
      refusal = "the values could not be read: " + e;
    }
  }

  /** Equal for values that mean the same, however they are written. */
  String identity() {
    // Stored quotas name their request by this text, so its form stays.
    String level = operators ? "OPERATORS" : "RUNS";
    Object[] meaning = {
      level, sampleRate, slowerThanNanos, maxRuns, maxBytes, durationMillis, expiresAtMillis, models
    };
    return refusal == null ? Arrays.toString(meaning) : refusal;
  }

  private void read(RemoteValues values) throws ParseException {
    // Firebase's own spellings of a boolean.
    String enabled = text(values, RemoteKey.ENABLED);
    if (enabled.matches("(?i)0|false|f|no|n|off")) {
      refusal = RemoteKey.ENABLED.key + (missingKeys.isEmpty() ? " is false" : " is not set");
      return;
    }
    require(enabled.matches("(?i)1|true|t|yes|y|on"), RemoteKey.ENABLED, enabled);
    number(values, RemoteKey.FORMAT);
    String levelName = text(values, RemoteKey.LEVEL);
    require(levelName.matches("(?i)operators|runs"), RemoteKey.LEVEL, levelName);
    operators = levelName.equalsIgnoreCase("operators");
    sampleRate = number(values, RemoteKey.SAMPLE_RATE);
    slowerThanNanos = Math.round(number(values, RemoteKey.SLOWER_THAN_MS) * 1e6);
    maxRuns = (long) number(values, RemoteKey.MAX_RUNS);
    maxBytes = (long) number(values, RemoteKey.MAX_BYTES);
    durationMillis = (long) number(values, RemoteKey.DURATION_S) * 1000;
    String names = text(values, RemoteKey.MODELS);
    for (String name : names.split(",", -1)) {
      models.add(name.trim());
    }
    models.remove("");
    require(names.isEmpty() || !(models.isEmpty() || names.contains("/")), RemoteKey.MODELS, names);
    expiresAtMillis = time(values, RemoteKey.EXPIRES_AT);
  }

  private String text(RemoteValues values, RemoteKey key) throws ParseException {
    String value = values.get(key.key);
    value = value == null ? "" : value.trim();
    require(value.length() <= MAX_VALUE_LENGTH, key, value);
    if (!value.isEmpty()) {
      return value;
    }
    missingKeys.add(key.key);
    return key.defaultValue;
  }

  private double number(RemoteValues values, RemoteKey key) throws ParseException {
    String value = text(values, key);
    require(value.matches("([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([eE][+-]?[0-9]+)?"), key, value);
    double number = Double.parseDouble(value);
    require(number >= key.min && number <= key.max && !(key.whole && number % 1 != 0), key, value);
    return number;
  }

  private long time(RemoteValues values, RemoteKey key) throws ParseException {
    String value = text(values, key);
    if (value.isEmpty()) {
      return Long.MAX_VALUE;
    }
    // Locale.US, because some locales count the years of another calendar.
    SimpleDateFormat format = new SimpleDateFormat("yyyy-MM-dd'T'HH:mm:ss'Z'", Locale.US);
    format.setTimeZone(TimeZone.getTimeZone("UTC"));
    require(value.matches("[0-9]{4}(-[0-9]{2}){2}T[0-9]{2}(:[0-9]{2}){2}Z"), key, value);
    long millis = format.parse(value).getTime();
    require(format.format(millis).equals(value), key, value); // such as 30 February
    return millis;
  }

  private static void require(boolean valid, RemoteKey key, String value) throws ParseException {
    if (!valid) {
      String start = value.substring(0, Math.min(value.length(), 40));
      throw new ParseException(key.key + " is \"" + start + "\" but must be " + key.expected, 0);
    }
  }
}
