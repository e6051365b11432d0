// Generated from schemas/remote_config.yaml by `python harness generate`. Do not edit.
package dev.etprof.internal.remote;

/** The keys that steer profiling. */
enum RemoteKey {
  /** Switches etprof's profiling on. */
  ENABLED(
      "enable_profiling", "false", 0L, 0L, false,
      "true or false"),
  /** Version of these keys. An app that does not know it stays off. */
  FORMAT(
      "etprof_format", "1", 1L, 1L, true,
      "1"),
  /** Record every operator, or only whole runs. */
  LEVEL(
      "etprof_level", "operators", 0L, 0L, false,
      "operators or runs"),
  /** The share of a device's inferences that are recorded. */
  SAMPLE_RATE(
      "etprof_sample_rate", "1", 0L, 1L, false,
      "a number from 0 to 1"),
  /** Keep only inferences that took longer than this. 0 keeps all. */
  SLOWER_THAN_MS(
      "etprof_slower_than_ms", "0", 0L, 3600000L, false,
      "a number from 0 to 3600000"),
  /** A device keeps at most this many inferences of each model. */
  MAX_RUNS(
      "etprof_max_runs", "100", 1L, 1000000L, true,
      "a whole number from 1 to 1000000"),
  /** A device sends at most this many bytes of gzipped traces for each model. */
  MAX_BYTES(
      "etprof_max_bytes", "4194304", 65536L, 1073741824L, true,
      "a whole number from 65536 to 1073741824"),
  /** A device stops this many seconds after it first saw these values. */
  DURATION_S(
      "etprof_duration_s", "86400", 1L, 31536000L, true,
      "a whole number from 1 to 31536000"),
  /** File names or fingerprints of the models to profile, between commas. Empty means all. */
  MODELS(
      "etprof_models", "", 0L, 0L, false,
      "names without folders, between commas"),
  /** Every device stops at this UTC time, written as 2030-01-31T18:00:00Z. */
  EXPIRES_AT(
      "etprof_expires_at", "", 0L, 0L, false,
      "a UTC time like 2030-01-31T18:00:00Z");

  final String key;
  final String defaultValue;
  final long min;
  final long max;
  final boolean whole;
  final String expected;

  RemoteKey(String key, String defaultValue, long min, long max, boolean whole, String expected) {
    this.key = key;
    this.defaultValue = defaultValue;
    this.min = min;
    this.max = max;
    this.whole = whole;
    this.expected = expected;
  }
}
