package dev.etprof.internal;

import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.util.concurrent.CompletableFuture;

/** The C++ recorder in the role of one simulated process. The monitor has its own. */
public final class SimulatedProcess {
  /** How many of them one JVM can hold at a time. */
  public static final int AT_ONCE = 1;

  private final RecordedModel model;

  public SimulatedProcess() {
    WithRecordedModel.forgetCapture();
    model = new RecordedModel("add.pte");
  }

  public Capture capture() {
    return RecordedModel.CAPTURE;
  }

  public void run(int times) {
    model.run(times);
  }

  /**
   * Leaves the journal as a kill inside a run would, and returns whether that run was profiled. It
   * copies the file while a slow model runs on another thread, and puts the copy back afterwards.
   */
  public boolean dieInsideRun(File journal, String tag) throws IOException {
    if (journal.length() < TrailerKeys.JOURNAL_SLOTS * TrailerKeys.JOURNAL_SLOT_BYTES) {
      return false;
    }
    byte[] before = Files.readAllBytes(journal.toPath());
    byte[] during = null;
    try (RecordedModel slow = new RecordedModel("convnet_cpu.pte");
        RandomAccessFile file = new RandomAccessFile(journal, "rw")) {
      ByteBuffer memory = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, before.length);
      // A busy machine may let a whole run pass unseen.
      for (int tries = 0; during == null && tries < 20; tries++) {
        long recordedBefore = capture().status().runsRecorded;
        during = copyDuring(CompletableFuture.runAsync(() -> runTagged(slow, tag)), memory, before);
        Status after = capture().status();
        if (after.runsRecorded == recordedBefore || !"remote".equals(after.owner)) {
          break;
        }
        memory.duplicate().put(before);
      }
      memory.duplicate().put(during == null ? before : during);
    }
    return during != null;
  }

  public void end() {
    model.close();
    WithRecordedModel.forgetCapture();
  }

  private static void runTagged(RecordedModel slow, String tag) {
    RecordedModel.setTag(tag);
    slow.run(1);
    RecordedModel.setTag(null);
  }

  private static byte[] copyDuring(CompletableFuture<Void> run, ByteBuffer memory, byte[] before) {
    ByteBuffer old = ByteBuffer.wrap(before).order(ByteOrder.LITTLE_ENDIAN);
    memory.order(ByteOrder.LITTLE_ENDIAN);
    byte[] copy = new byte[before.length];
    for (; !run.isDone(); Thread.yield()) {
      for (int slot = 1; slot < TrailerKeys.JOURNAL_SLOTS; slot++) {
        int at = slot * TrailerKeys.JOURNAL_SLOT_BYTES + TrailerKeys.JOURNAL_STATE_AT;
        if (memory.getInt(at) == TrailerKeys.JOURNAL_STATE_RUN && old.getInt(at) == 0) {
          memory.duplicate().get(copy);
          if (memory.getInt(at) == TrailerKeys.JOURNAL_STATE_RUN) {
            run.join();
            return copy;
          }
        }
      }
    }
    return null;
  }
}
