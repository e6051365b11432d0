package dev.etprof.monitor;

import static dev.etprof.internal.TrailerKeys.JOURNAL_SHAPES_AT;
import static dev.etprof.internal.TrailerKeys.JOURNAL_SHAPE_NUMBERS;
import static dev.etprof.internal.TrailerKeys.JOURNAL_SLOTS;
import static dev.etprof.internal.TrailerKeys.JOURNAL_SLOT_BYTES;
import static dev.etprof.internal.TrailerKeys.JOURNAL_STATE_AT;
import static dev.etprof.internal.TrailerKeys.JOURNAL_TEXT_AT;

import dev.etprof.internal.TrailerKeys;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;

/**
 * One slot of the journal, in which a run is noted from its start to its end. A thread writes to a
 * slot only while it has claimed it. The slot remembers what it holds, so a run like the last one
 * costs a few stores.
 */
final class JournalWriter {
  private static final AtomicIntegerFieldUpdater<JournalWriter> CLAIMED =
      AtomicIntegerFieldUpdater.newUpdater(JournalWriter.class, "claimed");

  /** The token of the run that has the slot, so that ending a run twice ends no other. */
  long token;

  private final int at;
  private volatile int claimed;

  // What the slot holds.
  private ByteBuffer journal;
  private Origin origin;
  private String tag;
  private int phoneState;

  /** The count of the shapes' numbers, then those. An array is cheaper to read than a buffer. */
  private final int[] numbers = new int[1 + JOURNAL_SHAPE_NUMBERS];

  private JournalWriter(int slot) {
    at = slot * JOURNAL_SLOT_BYTES;
  }

  /** Returns a writer for each slot, by its number. They serve one journal after another. */
  static JournalWriter[] forAllSlots() {
    JournalWriter[] writers = new JournalWriter[JOURNAL_SLOTS];
    for (int slot = 1; slot < writers.length; slot++) {
      writers[slot] = new JournalWriter(slot);
    }
    return writers;
  }

  /** Claims the first free slot from that one on, and returns its number; or 0 if none is free. */
  static int claim(JournalWriter[] writers, int first) {
    for (int slot = first, tries = 1; tries < writers.length; tries++) {
      if (CLAIMED.compareAndSet(writers[slot], 0, 1)) {
        return slot;
      }
      slot = slot % (writers.length - 1) + 1;
    }
    return 0;
  }

  void describe(ByteBuffer memory, Origin newOrigin, String newTag, int newPhoneState) {
    if (memory != journal
        || newOrigin != origin
        || newPhoneState != phoneState
        || !newTag.equals(tag)) {
      journal = memory;
      Arrays.fill(numbers, Integer.MIN_VALUE);
      origin = null; // In case there is no memory to finish.
      writeText(newOrigin.journalText, newTag);
      int thermalStatus = ContextKey.thermalStatus(newPhoneState);
      int batterySaver = ContextKey.batterySaver(newPhoneState);
      journal.put(at + TrailerKeys.JOURNAL_THERMAL_STATUS_AT, (byte) thermalStatus);
      journal.put(at + TrailerKeys.JOURNAL_BATTERY_SAVER_AT, (byte) batterySaver);
      origin = newOrigin;
      tag = newTag;
      phoneState = newPhoneState;
    }
  }

  /** Takes whichever shapes are not null. {@code state} is one of the journal's. */
  void begin(long[] onlyShape, long[][] shapes, int state) {
    if (onlyShape == null || !holdsOnly(onlyShape)) {
      int count = onlyShape != null ? append(0, onlyShape) : shapes != null ? 0 : -1;
      for (int i = 0; shapes != null && i < shapes.length && count >= 0; i++) {
        count = append(count, shapes[i]);
      }
      putNumber(0, count);
    }
    // Last, so that a kill cannot leave a run with half a description.
    journal.putInt(at + JOURNAL_STATE_AT, state);
  }

  void end() {
    token = 0;
    journal.putInt(at + JOURNAL_STATE_AT, 0);
    CLAIMED.lazySet(this, 0);
  }

  /** Most runs repeat the last one's shape, and to compare it is cheaper than to put it again. */
  private boolean holdsOnly(long[] shape) {
    if (numbers[0] != shape.length + 1 || numbers[1] != shape.length) {
      return false;
    }
    int same = 0;
    while (same < shape.length && numbers[2 + same] == shape[same]) {
      same++;
    }
    return same == shape.length;
  }

  /** Returns the new count of numbers, or -1 if they are too many. */
  private int append(int count, long[] shape) {
    int rank = shape == null ? 0 : shape.length;
    if (rank >= JOURNAL_SHAPE_NUMBERS - count) {
      return -1;
    }
    putNumber(count + 1, shape == null ? -1 : rank);
    for (int i = 0; i < rank; i++) {
      putNumber(count + 2 + i, (int) Math.min(shape[i], Integer.MAX_VALUE));
    }
    return count + 1 + rank;
  }

  private void putNumber(int place, int number) {
    if (numbers[place] != number) {
      numbers[place] = number;
      journal.putInt(at + JOURNAL_SHAPES_AT + 4 * place, number);
    }
  }

  private void writeText(byte[] names, String newTag) {
    int start = at + JOURNAL_TEXT_AT + 4;
    int end = put(start, names);
    // A tag in ASCII is written with no allocation.
    int ascii = 0;
    for (; ascii < newTag.length() && newTag.charAt(ascii) < 0x80; ascii++) {
      journal.put(end++, (byte) newTag.charAt(ascii));
    }
    if (ascii < newTag.length()) {
      end = put(end, newTag.substring(ascii).getBytes(StandardCharsets.UTF_8));
    }
    journal.putInt(at + JOURNAL_TEXT_AT, end - start);
  }

  private int put(int start, byte[] bytes) {
    for (int i = 0; i < bytes.length; i++) {
      journal.put(start + i, bytes[i]);
    }
    return start + bytes.length;
  }
}
