package dev.etprof.spool;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.etprof.internal.FakeMachine;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SpoolTest {
  private static final int BLOCK = 4096;

  @TempDir File folder;
  private final FakeMachine uploads = new FakeMachine(new FakeMachine.Clocks());
  private final List<Integer> received = new ArrayList<>();
  private boolean offline;

  /** Bytes that do not compress, starting with their number. */
  static byte[] trace(int number, int size) {
    byte[] bytes = new byte[size];
    new Random(number).nextBytes(bytes);
    return ByteBuffer.wrap(bytes).putInt(number).array();
  }

  /** Returns the number of a file that is whole, and fails for any other. */
  static int numberOf(File file) throws IOException {
    try (var in = new GZIPInputStream(new FileInputStream(file))) {
      byte[] bytes = in.readAllBytes();
      int number = ByteBuffer.wrap(bytes).getInt();
      assertArrayEquals(trace(number, bytes.length), bytes);
      return number;
    }
  }

  private void receive(File file) throws IOException {
    received.add(numberOf(file));
  }

  private Spool spool(int blocks, Uploader uploader) {
    return new Spool(folder, (long) blocks * BLOCK, uploader, uploads);
  }

  private static void store(Spool spool, int... numbers) {
    for (int number : numbers) {
      assertTrue(spool.store(trace(number, 1000), Long.MAX_VALUE) > 0);
    }
  }

  @Test
  void uploadsOldestFirstThenDeletesAndRests() {
    Spool spool = spool(10, this::receive);
    store(spool, 1, 2, 3);
    uploads.runTasks(100);
    assertEquals(List.of(1, 2, 3), received);
    assertEquals("0 waiting, 3 uploaded, 0 evicted, 0 lost", spool.status().toString());
    assertTrue(uploads.tasks.isEmpty());
    store(spool, 4);
    uploads.runTasks(100);
    assertEquals(List.of(1, 2, 3, 4), received);
  }

  @Test
  void backsOffWhileUploadsFailAndKeepsTheFiles() {
    boolean[] online = {false};
    Spool spool =
        spool(
            10,
            file -> {
              if (!online[0]) {
                throw new IOException("offline");
              }
              receive(file);
            });
    store(spool, 1);
    uploads.runTasks(3);
    store(spool, 2); // must not cut the wait short
    assertEquals(1, uploads.tasks.size());
    uploads.runTasks(97);
    for (int failures = 1; failures <= 100; failures++) {
      long full = failures > 10 ? 1_800_000 : 1000L << failures;
      long delay = uploads.delays.get(failures);
      assertTrue(delay >= full / 2 && delay <= full, failures + " failures: " + delay);
    }
    assertEquals(2, spool.status().getWaiting());
    assertEquals(100, spool.status().getFailedUploads());
    assertTrue(spool.status().getLastError().contains("offline"));
    online[0] = true;
    uploads.runTasks(100);
    assertEquals(2, spool.status().getUploaded());
    assertEquals(0, uploads.delays.get(101));
  }

  @Test
  void staysAwayAsLongAsTheServerAsks() {
    Spool spool =
        spool(
            10,
            file -> {
              throw new RetryLaterException("429", 3600, SECONDS);
            });
    store(spool, 1);
    uploads.runTasks(1);
    store(spool, 2);
    assertEquals(1, uploads.tasks.size());
    assertEquals(3_601_500, uploads.delays.get(1), 500);
  }

  @Test
  void flushEndsTheBackOff() {
    Spool spool = spool(10, this::receiveUnlessOffline);
    offline = true;
    store(spool, 1);
    uploads.runTasks(20);
    offline = false;
    spool.flush();
    assertEquals(0, uploads.delays.get(uploads.delays.size() - 1));
    uploads.runTasks(100);
    assertEquals(List.of(1), received);
  }

  @Test
  void whatCutWritesLeftIsDeletedAtTheNextLaunch() throws IOException {
    Files.write(new File(folder, "0123456789abcdef0123456789abcdef.partial").toPath(), new byte[9]);
    spool(10, this::receive);
    uploads.runTasks(100);
    assertEquals(0, folder.list().length);
  }

  @Test
  void scheduledUploadersSendOnlyInTheirJobAndAskForItOnce() {
    int[] jobsAskedFor = {0};
    ScheduledUploader job =
        new ScheduledUploader(this::receiveUnlessOffline, () -> jobsAskedFor[0]++);
    Spool spool = spool(10, job);
    uploads.runTasks(100);
    assertEquals(0, jobsAskedFor[0]);
    for (int number = 1; number <= 2; number++) {
      store(spool, number);
      spool.flush();
      uploads.runTasks(100);
    }
    assertEquals(1, jobsAskedFor[0]);
    assertEquals(0, received.size());

    offline = true;
    assertFalse(job.uploadWaiting());
    offline = false;
    Thread.currentThread().interrupt();
    assertFalse(job.uploadWaiting());
    assertTrue(Thread.interrupted());
    assertTrue(job.uploadWaiting());
    assertEquals(List.of(1, 2), received);
    store(spool, 3);
    uploads.runTasks(100);
    assertEquals(2, jobsAskedFor[0]);
  }

  private void receiveUnlessOffline(File file) throws IOException {
    if (offline) {
      throw new IOException("offline");
    }
    receive(file);
  }

  @Test
  void twoSpoolsThatWriteAtOnceDamageNothing() {
    Spool other = new Spool(folder, 10 * BLOCK, this::receive, new FakeMachine(uploads.clocks));
    uploads.traceWrites = () -> store(other, 2);
    store(spool(10, this::receive), 1);
    uploads.runTasks(100);
    assertEquals(List.of(1, 2), received.stream().sorted().toList());
  }

  @Test
  void oneTraceThatIsAlwaysRefusedBlocksNoOther() {
    Spool spool =
        spool(
            10,
            file -> {
              if (numberOf(file) == 1) {
                throw new NoClassDefFoundError("the app's bug");
              }
              receive(file);
            });
    store(spool, 1, 2, 3);
    uploads.runTasks(10);
    assertEquals(List.of(2, 3), received);
    assertEquals(1, spool.status().getWaiting());
  }

  @Test
  void evictsTheOldestAndCountsThemButLeavesOtherFilesAlone() throws IOException {
    File other = new File(folder, "notes.etdump.gz");
    Files.write(other.toPath(), new byte[10 * BLOCK]);
    Spool spool = spool(3, this::receive);
    store(spool, 1, 2, 3, 4, 5);
    assertEquals("3 waiting, 0 uploaded, 2 evicted, 0 lost", spool.status().toString());
    uploads.runTasks(100);
    assertEquals(List.of(3, 4, 5), received);
    assertArrayEquals(new File[] {other}, folder.listFiles());
  }

  @Test
  void doesNotEvictTheTraceThatIsBeingUploaded() {
    Spool[] spool = new Spool[1];
    spool[0] =
        spool(
            2,
            file -> {
              if (received.isEmpty()) {
                store(spool[0], 2, 3);
              }
              receive(file);
            });
    store(spool[0], 1);
    uploads.runTasks(100);
    assertEquals(List.of(1, 3), received);
    assertEquals(1, spool[0].status().getEvicted());
  }

  @Test
  void tooLargeTracesAreCountedAndEvictNothing() {
    Spool spool = spool(2, this::receive);
    store(spool, 1);
    assertEquals(0, spool.store(trace(2, 3 * BLOCK), Long.MAX_VALUE));
    assertEquals(0, spool.store(trace(3, 1000), 999));
    assertTrue(spool.status().toString().startsWith("1 waiting, 0 uploaded, 0 evicted, 2 lost"));
  }

  @Test
  void anUnwritableFolderIsReportedNotThrown() throws IOException {
    File blocked = Files.createFile(folder.toPath().resolve("file")).toFile();
    Spool spool = new Spool(blocked, BLOCK, this::receive, uploads);
    assertEquals(0, spool.store(trace(1, 100), Long.MAX_VALUE));
    assertTrue(spool.status().getLastError().contains(blocked.getPath()));
  }

  @Test
  void closingLeavesTheTracesToTheNextSpool() {
    Spool first = spool(10, this::receive);
    store(first, 1);
    first.close();
    store(first, 2);
    uploads.runTasks(100);
    assertEquals(List.of(), received);
    spool(10, this::receive);
    uploads.runTasks(100);
    assertEquals(List.of(1, 2), received);
  }

  @Test
  void addWaitsForNoUploadAndUsesOtherThreads() throws Exception {
    var uploader = new CompletableFuture<Thread>();
    var network = new CompletableFuture<Void>();
    Uploader stuck =
        file -> {
          uploader.complete(Thread.currentThread());
          network.join();
        };
    try (Spool spool = new Spool(folder, 10 * BLOCK, stuck)) {
      spool.add(null);
      spool.add(trace(1, 100));
      assertNotSame(Thread.currentThread(), uploader.get(60, SECONDS));
      spool.add(trace(2, 100));
      for (int i = 0; i < 6000 && spool.status().getWaiting() < 2; i++) {
        Thread.sleep(10);
      }
      assertEquals(2, spool.status().getWaiting());
      assertFalse(network.isDone());
    } finally {
      network.cancel(false);
    }
  }
}
