package dev.etprof.internal.remote;

import dev.etprof.internal.FakeMachine;
import dev.etprof.internal.SimulatedProcess;
import dev.etprof.internal.Status;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.function.LongSupplier;

/**
 * One process in a {@link Simulation}: the real policy, spool and recorder. It can die at any
 * operation on the disk. From then on they all fail, so nothing more that it does has an effect.
 */
final class SimulatedApp extends FakeMachine {
  enum Operation {
    LOCK,
    WRITE,
    RENAME,
    DELETE
  }

  final SimulatedProcess own = new SimulatedProcess();
  final Policy policy;

  boolean dead;

  /** It dies at an operation of this kind, after so many more of them. */
  Operation fatal;

  int operationsToLive;

  /** When the server said that it may come back. */
  long notBefore;

  private final Simulation world;
  private long nextTick;
  private long nextUpload;
  private int uploadsScheduled;

  SimulatedApp(Simulation world) {
    super(world.clocks);
    this.world = world;
    policy = new Policy(this, own.capture(), world.folder, f -> world.receive(this, f), world.caps);
    step(policy::tick);
  }

  void step(LongSupplier step) {
    long delay = step.getAsLong();
    nextTick = delay == Policy.NEVER ? Long.MAX_VALUE : world.time + delay;
    noteUploadTimer();
  }

  /** Returns how many of the runs a request recorded. */
  long run(int times) {
    long before = own.capture().status().runsRecorded;
    own.run(times);
    Status after = own.capture().status();
    return "remote".equals(after.owner) ? after.runsRecorded - before : 0;
  }

  void runWhatIsDue() {
    if (world.time >= nextTick) {
      step(policy::tick);
    }
    if (world.time >= nextUpload && !dead) {
      runTasks(1);
      noteUploadTimer();
    }
  }

  private void noteUploadTimer() {
    if (delays.size() > uploadsScheduled) {
      uploadsScheduled = delays.size();
      nextUpload = world.time + delays.get(uploadsScheduled - 1);
    }
  }

  @Override
  public Closeable tryLock(File file) throws IOException {
    survive(Operation.LOCK);
    return super.tryLock(file);
  }

  @Override
  public void write(File file, byte[] bytes) throws IOException {
    survive(Operation.WRITE);
    Files.createDirectories(file.toPath().getParent());
    Files.write(file.toPath(), Arrays.copyOf(bytes, bytes.length / 2));
    survive(Operation.WRITE);
    if (world.diskFull) {
      throw new IOException("No space left on device");
    }
    Files.write(file.toPath(), bytes);
  }

  @Override
  public void rename(File from, File to) throws IOException {
    survive(Operation.RENAME);
    super.rename(from, to);
    if (to.getName().endsWith(".gz")) {
      world.spooled(to);
    }
  }

  @Override
  public void delete(File file) throws IOException {
    survive(Operation.DELETE);
    super.delete(file);
  }

  @Override
  public void truncate(File file) throws IOException {
    survive(Operation.DELETE);
    super.truncate(file);
    world.acknowledged.add(file.getName());
  }

  private void survive(Operation operation) throws IOException {
    dead |= operation == fatal && --operationsToLive < 0;
    if (dead) {
      throw new IOException("killed");
    }
  }
}
