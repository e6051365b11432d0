package dev.etprof.internal;

import static dev.etprof.internal.TrailerKeys.JOURNAL_CLOSED_AT;
import static dev.etprof.internal.TrailerKeys.JOURNAL_ID_AT;
import static dev.etprof.internal.TrailerKeys.JOURNAL_SLOTS;
import static dev.etprof.internal.TrailerKeys.JOURNAL_SLOT_BYTES;

import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.util.UUID;

/**
 * A mapped file in which the recorder notes the runs that are under way, and counts those that it
 * has recorded. The system keeps what was stored in it however the process ends, so the next launch
 * can tell which runs never ended. schemas/trailer.yaml has its layout.
 */
public final class Journal {
  private static final int BYTES = JOURNAL_SLOTS * JOURNAL_SLOT_BYTES;

  /** Never 0. */
  public final long id = UUID.randomUUID().getMostSignificantBits();

  public final File file;
  public final ByteBuffer memory;

  /** Replaces the file with an empty journal. */
  public Journal(Machine machine, File file) throws IOException {
    this.file = file;
    // A run may still have the old file mapped, and cutting that file would kill the process.
    machine.delete(file);
    // Every block is written now, so that no store can find the disk full.
    machine.write(file, allocate().putLong(JOURNAL_ID_AT, id).array());
    try (RandomAccessFile open = new RandomAccessFile(file, "rw")) {
      memory = open.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, BYTES);
    }
    memory.order(ByteOrder.LITTLE_ENDIAN);
  }

  /** Returns the contents of an earlier journal, or null unless the file is the one of this id. */
  public static ByteBuffer read(File file, long id) {
    ByteBuffer contents = allocate();
    try (RandomAccessFile in = new RandomAccessFile(file, "r")) {
      in.readFully(contents.array());
    } catch (IOException e) {
      return null;
    }
    return contents.getLong(JOURNAL_ID_AT) == id ? contents : null;
  }

  /** Marks a clean end, so that the next launch reports no run in the journal as a death. */
  public void close() {
    memory.putInt(JOURNAL_CLOSED_AT, 1);
  }

  private static ByteBuffer allocate() {
    return ByteBuffer.allocate(BYTES).order(ByteOrder.LITTLE_ENDIAN);
  }
}
