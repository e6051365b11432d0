package dev.etprof.monitor;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * A fixed number of slots for runs, allocated in advance. When all are taken, a new run gets the
 * slot of the oldest run of the queue that holds the most, so what is rare stays.
 */
final class RunStore {
  // A slot's fields.
  static final int START = 0;
  static final int END = 1;
  static final int SEQUENCE = 2;
  static final int THREAD = 3;
  static final int CLOCK_SHIFT = 4;
  /** Twice the context's index, plus 1 if the run failed. */
  static final int CONTEXT_AND_FAILURE = 5;
  static final int SLOT_SIZE = 6;

  final long[] fields;

  /** The slot of the same queue's next run. */
  private final int[] next;

  /**
   * The queues that ever held a run, those that hold the most first. Without it, each run into a
   * full store would search up to a thousand queues.
   */
  private final List<RunQueue> ranking = new ArrayList<>();

  private int used;

  RunStore(int slots) {
    fields = new long[slots * SLOT_SIZE];
    next = new int[slots];
  }

  int capacity() {
    return next.length;
  }

  int used() {
    return used;
  }

  /** Returns the queue whose oldest run would be dropped for a new one of this, or null. */
  RunQueue loserTo(RunQueue queue) {
    if (used < next.length) {
      return null;
    }
    RunQueue most = ranking.get(0);
    return queue.held >= most.held ? queue : most;
  }

  /** Returns where the new run's fields start. The capacity must not be 0. */
  int add(RunQueue queue) {
    if (queue.rank < 0) {
      ranking.add(queue);
      queue.rank = ranking.size() - 1;
    }
    RunQueue loser = loserTo(queue);
    int slot = loser == null ? used++ : loser.oldest;
    if (loser != null) {
      loser.oldest = next[slot];
    }
    if (loser != queue) {
      if (loser != null) {
        move(loser, countAbove(loser.held - 1) - 1);
        loser.held--;
      }
      move(queue, countAbove(queue.held));
      queue.held++;
    }
    if (queue.held == 1) {
      queue.oldest = slot;
    } else {
      next[queue.newest] = slot;
    }
    queue.newest = slot;
    return slot * SLOT_SIZE;
  }

  long[] copyOfFields() {
    return Arrays.copyOf(fields, used * SLOT_SIZE);
  }

  void empty() {
    used = 0;
    ranking.clear();
  }

  /** Counts the queues that hold more than this many runs. */
  private int countAbove(int held) {
    int low = 0;
    int high = ranking.size();
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (ranking.get(middle).held > held) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  private void move(RunQueue queue, int rank) {
    RunQueue other = ranking.set(rank, queue);
    other.rank = queue.rank;
    ranking.set(other.rank, other);
    queue.rank = rank;
  }
}
