package dev.etprof.monitor;

import dev.etprof.internal.Ids;
import dev.etprof.internal.Platform;
import dev.etprof.internal.Settings;
import java.util.Map;
import java.util.TreeMap;

/** The settings, labels and ids that all the traces of one recording share. */
final class TraceHeader {
  final Settings settings;
  final Map<String, String> labels = new TreeMap<>();
  final String recordingId = Ids.random();
  final long start = Timeline.now();

  /** Unix time of the timeline's zero. */
  final long wallClockNanos = System.currentTimeMillis() * 1_000_000 - start;

  // The device's clocks at the timeline's zero, or -1.
  long monotonicNanos = -1;
  long bootNanos = -1;

  TraceHeader(Settings settings, Map<String, String> labels) {
    this.settings = settings.copy();
    this.labels.putAll(JavaRecorder.OWN_LABELS);
    this.labels.putAll(labels);
    if (settings.journal == null) {
      monotonicNanos = Timeline.ZERO;
      // A pause between the readings makes the difference smaller, so the largest is the truest.
      for (int i = 0; i < 3 && Platform.bootNanos() >= 0; i++) {
        bootNanos = Math.max(bootNanos, Platform.bootNanos() - Timeline.now());
      }
    }
  }
}
