package dev.etprof.monitor;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import dev.etprof.internal.TrailerKeys;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;

/** A slot skips what it already holds, and must still end up with each run's own shapes. */
class JournalWriterTest {
  private final JournalWriter writer = JournalWriter.forAllSlots()[1];
  private final Origin origin = new Origin("model.pte", "", "forward");
  private ByteBuffer journal = newJournal();

  private static ByteBuffer newJournal() {
    return ByteBuffer.allocate(2 * TrailerKeys.JOURNAL_SLOT_BYTES);
  }

  /** Returns the numbers that the journal holds during such a run. */
  private int[] noted(long[] onlyShape, long[]... shapes) {
    writer.describe(journal, origin, "", 0);
    writer.begin(onlyShape, onlyShape == null ? shapes : null, TrailerKeys.JOURNAL_STATE_RUN);
    int at = TrailerKeys.JOURNAL_SLOT_BYTES + TrailerKeys.JOURNAL_SHAPES_AT;
    int[] numbers = new int[journal.getInt(at)];
    for (int i = 0; i < numbers.length; i++) {
      numbers[i] = journal.getInt(at + 4 * (i + 1));
    }
    writer.end();
    return numbers;
  }

  @Test
  void eachRunHasItsOwnShapes() {
    assertArrayEquals(new int[] {2, 1, 3}, noted(new long[] {1, 3}));
    assertArrayEquals(new int[] {2, 1, 3}, noted(new long[] {1, 3}));
    assertArrayEquals(new int[] {2, 1, 4}, noted(new long[] {1, 4}));
    assertArrayEquals(new int[] {2, 1, 4, 1, 7}, noted(null, new long[] {1, 4}, new long[] {7}));
    assertArrayEquals(new int[] {4, 1, 4, 1, 7}, noted(new long[] {1, 4, 1, 7}));
    assertArrayEquals(new int[] {1, 1}, noted(new long[] {1}));
    journal = newJournal();
    assertArrayEquals(new int[] {1, 1}, noted(new long[] {1}));
  }
}
