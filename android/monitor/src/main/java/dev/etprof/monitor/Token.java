package dev.etprof.monitor;

/**
 * What {@link Probe#start} returns: all that the end of a run needs to know, packed into a long so
 * that nothing is allocated. It is 0 if there is nothing to do at the end.
 */
final class Token {
  /** The low bits hold the run's slot in the journal, or 0. */
  static final long SLOT = 0x7f;

  /** The run has a slice open on its thread. */
  static final long HAS_SLICE = 0x80;

  static final long IS_TIMED = 0x100;

  /** The rest holds the low bits of the start, which are enough for a run of 400 days. */
  private static final int TIME_SHIFT = 9;

  private Token() {}

  static long timed(long start) {
    return start << TIME_SHIFT | IS_TIMED;
  }

  /** Returns when a timed run started, given a later time. */
  static long start(long token, long now) {
    return now - ((now - (token >>> TIME_SHIFT)) & (-1L >>> TIME_SHIFT));
  }
}
