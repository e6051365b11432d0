package dev.etprof.monitor;

import dev.etprof.internal.Settings;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;

/** The settings, labels and ids that all the traces of one recording share. */
final class TraceHeader {
  static final String PROCESS_ID = randomId();

  final Settings settings;
  final Map<String, String> labels = new TreeMap<>();
  final String recordingId = randomId();
  final long start = Timeline.now();

  /** Unix time of the timeline's zero. */
  final long wallClockNanos = System.currentTimeMillis() * 1_000_000 - start;

  TraceHeader(Settings settings, Map<String, String> labels) {
    this.settings = settings.copy();
    this.labels.put("library_version", Version.NAME);
    this.labels.putAll(labels);
  }

  static String randomId() {
    return UUID.randomUUID().toString().replace("-", "");
  }
}
