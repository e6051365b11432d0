package dev.etprof.monitor;

import static dev.etprof.internal.TrailerKeys.HISTOGRAM_BITS;

import java.util.Queue;

/** The counts of all timed runs of one kind, and the place of those that the capture holds. */
final class Context implements Cloneable {
  static final int ROW_BUCKETS = 1 << HISTOGRAM_BITS;

  final ContextKey key;
  final int index;

  /** The histogram, with a row for each doubling of time that has occurred. */
  long[][] rows = new long[Long.SIZE - HISTOGRAM_BITS][];

  long totalNanos;
  long minNanos = Long.MAX_VALUE;
  long maxNanos;
  long firstRuns;
  long firstTotalNanos;
  long failed;
  long dropped;
  long cancelled;

  final RunQueue usual = new RunQueue(this);

  /** First runs and failed runs, which the usual ones then cannot push out. */
  final RunQueue unusual = new RunQueue(this);

  Context(ContextKey key, int index) {
    this.key = key;
    this.index = index;
  }

  void count(long nanos, boolean first, boolean hasFailed, Queue<long[]> spareRows) {
    if (hasFailed) {
      failed++;
    } else if (first) {
      firstRuns++;
      firstTotalNanos += nanos;
    } else {
      int shift = Math.max(0, Long.SIZE - Long.numberOfLeadingZeros(nanos) - HISTOGRAM_BITS - 1);
      int bucket = (shift << HISTOGRAM_BITS) + (int) (nanos >> shift);
      int row = bucket / ROW_BUCKETS;
      if (rows[row] == null) {
        rows[row] = spareRows.isEmpty() ? new long[ROW_BUCKETS] : spareRows.remove();
      }
      rows[row][bucket % ROW_BUCKETS]++;
      totalNanos += nanos;
      minNanos = Math.min(minNanos, nanos);
      maxNanos = Math.max(maxNanos, nanos);
    }
  }

  boolean isUnused() {
    return minNanos == Long.MAX_VALUE && firstRuns + failed + dropped + cancelled == 0;
  }

  /** Copies the counts. The copy's queues must not be used. */
  Context copy() {
    try {
      Context copy = (Context) clone();
      copy.rows = new long[rows.length][];
      for (int i = 0; i < rows.length; i++) {
        copy.rows[i] = rows[i] == null ? null : rows[i].clone();
      }
      return copy;
    } catch (CloneNotSupportedException e) {
      throw new AssertionError(e);
    }
  }
}
