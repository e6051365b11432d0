package dev.etprof.internal;

import java.io.BufferedReader;
import java.io.Closeable;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.UUID;
import java.util.concurrent.ScheduledExecutorService;

/** The clocks, threads and disk that remote profiling uses. Tests override them. */
public class Machine {
  private String bootId;

  /** The user may set it to anything at any time. */
  public long wallMillis() {
    return System.currentTimeMillis();
  }

  /** Nobody can set it. Two readings can be compared if they have the same {@link #bootId}. */
  public long uptimeMillis() {
    return Platform.uptimeMillis();
  }

  public synchronized String bootId() {
    if (bootId == null) {
      String kernels = firstLine("/proc/sys/kernel/random/boot_id");
      bootId = kernels == null ? UUID.randomUUID().toString() : kernels;
    }
    return bootId;
  }

  public ScheduledExecutorService executor(String threadName) {
    return Background.executor(threadName);
  }

  /** Returns null if another process, or another caller in this one, holds the lock. */
  public Closeable tryLock(File file) throws IOException {
    return ProcessLock.tryLock(file);
  }

  /** Returns once the bytes are on the disk. Creates folders. */
  public void write(File file, byte[] bytes) throws IOException {
    file.getAbsoluteFile().getParentFile().mkdirs();
    try (FileOutputStream out = new FileOutputStream(file)) {
      out.write(bytes);
      out.getFD().sync();
    }
  }

  public void rename(File from, File to) throws IOException {
    if (!from.renameTo(to)) {
      throw new IOException("cannot rename " + from + " to " + to.getName());
    }
  }

  /** A file that is not there is no error. */
  public void delete(File file) throws IOException {
    if (!file.delete() && file.exists()) {
      throw new IOException("cannot delete " + file);
    }
  }

  /** Returns null if the system does not tell. */
  static String firstLine(String path) {
    try (BufferedReader in =
        new BufferedReader(
            new InputStreamReader(new FileInputStream(path), StandardCharsets.UTF_8))) {
      return in.readLine();
    } catch (IOException e) {
      return null;
    }
  }
}
