package dev.etprof.internal;

import java.io.BufferedReader;
import java.io.Closeable;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.ScheduledExecutorService;
import java.util.regex.Pattern;

/** The clocks, threads and disk that remote profiling uses. Tests override them. */
public class Machine {
  private String bootId;

  /** Returns the time of day, which the user may set to anything at any time. */
  public long wallMillis() {
    return System.currentTimeMillis();
  }

  /** Returns the time since boot. Compare only readings that have the same {@link #bootId}. */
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

  /** Frees the file's space, which works on a full disk too. */
  public void truncate(File file) throws IOException {
    new FileOutputStream(file).close();
  }

  /** Deletes the files that killed writers left. A writer that is alive has its file locked. */
  public final void deleteAbandoned(List<File> partialFiles) throws IOException {
    for (File partial : partialFiles) {
      try (Closeable lock = tryLock(partial)) {
        if (lock != null) {
          delete(partial);
        }
      }
    }
  }

  /** Returns the folder's files whose names match, sorted by name. */
  public static List<File> list(File folder, Pattern name) {
    List<File> files = new ArrayList<>();
    String[] names = folder.list();
    for (String each : names == null ? new String[0] : names) {
      if (name.matcher(each).matches()) {
        files.add(new File(folder, each));
      }
    }
    Collections.sort(files);
    return files;
  }

  /**
   * Returns how the process of this id that was alive at that time ended, or null if this system
   * keeps no such records.
   */
  public Exit exitOf(int pid, long aliveAtWallMillis) {
    return Platform.exitOf(pid, aliveAtWallMillis);
  }

  /** Returns the package's name, then ":name" in a further process; or null. */
  public static String processName() {
    String line = firstLine("/proc/self/cmdline");
    return line == null ? null : line.split("\\x00", 2)[0];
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
