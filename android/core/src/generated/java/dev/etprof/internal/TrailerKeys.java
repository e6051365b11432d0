// Generated from schemas/trailer.yaml by `python harness generate`. Do not edit.
package dev.etprof.internal;

/** The keys and limits of a trace's trailer, which docs/trace-format.md describes. Not API. */
public final class TrailerKeys {
  public static final int VERSION = 1;
  public static final int HISTOGRAM_BITS = 5;
  public static final int MAX_METHODS = 1000;
  public static final int MAX_CONTEXTS = 1024;
  public static final int MAX_TAG_BYTES = 128;
  public static final int MAX_SHAPE_NUMBERS = 256;
  public static final int MAX_NAME_BYTES = 65536;
  public static final int JOURNAL_SLOTS = 128;
  public static final int JOURNAL_SLOT_BYTES = 1024;
  public static final int JOURNAL_ID_AT = 0;
  public static final int JOURNAL_RECORDED_AT = 8;
  public static final int JOURNAL_CLOSED_AT = 16;
  public static final int JOURNAL_STATE_AT = 0;
  public static final int JOURNAL_STATE_CLAIMED = 1;
  public static final int JOURNAL_STATE_RUN = 2;
  public static final int JOURNAL_STATE_GENERATION = 3;
  public static final int JOURNAL_THERMAL_STATUS_AT = 4;
  public static final int JOURNAL_BATTERY_SAVER_AT = 5;
  public static final int JOURNAL_WRITER_AT = 8;
  public static final int JOURNAL_SHAPES_AT = 16;
  public static final int JOURNAL_SHAPE_NUMBERS = 96;
  public static final int JOURNAL_TEXT_AT = 404;
  public static final int JOURNAL_NAME_BYTES = 224;

  /** The values of {@code thermal_status}, between commas, in the order of their numbers. */
  public static final String THERMAL_STATUS_VALUES =
      "none,light,moderate,severe,"
          + "critical,emergency,shutdown";

  /** The values of {@code battery_saver}, between commas, in the order of their numbers. */
  public static final String BATTERY_SAVER_VALUES =
      "off,on";

  /** The values of {@code exit_reason}, between commas, in the order of their numbers. */
  public static final String EXIT_REASON_VALUES =
      "unknown,exit_self,signaled,low_memory,"
          + "crash,crash_native,anr,initialization_failure,"
          + "permission_change,excessive_resource_usage,user_requested,user_stopped,"
          + "dependency_died,other,freezer,package_state_change,"
          + "package_updated,reboot";

  public static final String RUNS = "runs";
  public static final String CAPTURE_ID = "capture_id";
  public static final String WALL_CLOCK_NS = "wall_clock_ns";
  public static final String LEVEL = "level";
  public static final String SAMPLE_RATE = "sample_rate";
  public static final String SLOWER_THAN_NS = "slower_than_ns";
  public static final String DROPPED_RUNS = "dropped_runs";
  public static final String LABELS = "labels";
  public static final String METHODS = "methods";
  public static final String RECORDING_ID = "recording_id";
  public static final String PROCESS_ID = "process_id";
  public static final String CONTEXTS = "contexts";
  public static final String GENERATIONS = "generations";
  public static final String DROPPED_GENERATIONS = "dropped_generations";
  public static final String UNCOUNTED_RUNS = "uncounted_runs";
  public static final String MONOTONIC_NS = "monotonic_ns";
  public static final String BOOTTIME_NS = "boottime_ns";
  public static final String DEATHS = "deaths";
  public static final String LOST_RUNS = "lost_runs";
  public static final String REPORTS_DEATHS = "reports_deaths";

  public static final String RUN_METHOD = "method";
  public static final String RUN_THREAD = "thread";
  public static final String RUN_CPU_NS = "cpu_ns";
  public static final String RUN_ERROR = "error";
  public static final String RUN_SEQUENCE = "sequence";
  public static final String RUN_CONTEXT = "context";
  public static final String RUN_POSITION = "position";
  public static final String RUN_CLOCK_SHIFT_MS = "clock_shift_ms";

  public static final String METHOD_MODEL = "model";
  public static final String METHOD_FINGERPRINT = "fingerprint";
  public static final String METHOD_METHOD = "method";
  public static final String METHOD_THREADS = "threads";

  public static final String CONTEXT_METHOD = "method";
  public static final String CONTEXT_TAG = "tag";
  public static final String CONTEXT_SHAPES = "shapes";
  public static final String CONTEXT_THERMAL_STATUS = "thermal_status";
  public static final String CONTEXT_BATTERY_SAVER = "battery_saver";
  public static final String CONTEXT_OVERFLOW = "overflow";
  public static final String CONTEXT_BUCKETS = "buckets";
  public static final String CONTEXT_COUNTS = "counts";
  public static final String CONTEXT_TOTAL_NS = "total_ns";
  public static final String CONTEXT_MIN_NS = "min_ns";
  public static final String CONTEXT_MAX_NS = "max_ns";
  public static final String CONTEXT_FIRST_RUNS = "first_runs";
  public static final String CONTEXT_FIRST_TOTAL_NS = "first_total_ns";
  public static final String CONTEXT_FAILED = "failed";
  public static final String CONTEXT_DROPPED = "dropped";
  public static final String CONTEXT_CANCELLED = "cancelled";

  public static final String GENERATION_METHOD = "method";
  public static final String GENERATION_TAG = "tag";
  public static final String GENERATION_THERMAL_STATUS = "thermal_status";
  public static final String GENERATION_BATTERY_SAVER = "battery_saver";
  public static final String GENERATION_START_NS = "start_ns";
  public static final String GENERATION_CLOCK_SHIFT_MS = "clock_shift_ms";
  public static final String GENERATION_DURATION_NS = "duration_ns";
  public static final String GENERATION_FIRST_TOKEN_NS = "first_token_ns";
  public static final String GENERATION_PROMPT_NS = "prompt_ns";
  public static final String GENERATION_PROMPT_TOKENS = "prompt_tokens";
  public static final String GENERATION_GENERATED_TOKENS = "generated_tokens";
  public static final String GENERATION_PIECES = "pieces";
  public static final String GENERATION_FAILED = "failed";
  public static final String GENERATION_CANCELLED = "cancelled";

  public static final String DEATH_METHOD = "method";
  public static final String DEATH_TAG = "tag";
  public static final String DEATH_SHAPES = "shapes";
  public static final String DEATH_THERMAL_STATUS = "thermal_status";
  public static final String DEATH_BATTERY_SAVER = "battery_saver";
  public static final String DEATH_GENERATION = "generation";
  public static final String DEATH_EXIT_REASON = "exit_reason";
  public static final String DEATH_EXIT_STATUS = "exit_status";
  public static final String DEATH_EXIT_TIME_MS = "exit_time_ms";

  private TrailerKeys() {}
}
