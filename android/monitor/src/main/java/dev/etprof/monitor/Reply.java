package dev.etprof.monitor;

/** What the trailer says of one generation. -1 is unknown. */
final class Reply {
  Origin origin;
  final String tag;
  final long start;

  int phoneState;
  long clockShiftMillis;
  long durationNanos = -1;
  long firstTokenNanos = -1;
  long promptNanos = -1;
  long promptTokens = -1;
  long generatedTokens = -1;
  long pieces;

  /** Null until it is known. */
  Outcome outcome;

  Reply(Origin origin, String tag, long start) {
    this.origin = origin;
    this.tag = tag;
    this.start = start;
  }
}
