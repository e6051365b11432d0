package dev.etprof.internal;

import java.io.Closeable;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.util.HashSet;
import java.util.Set;

/** A lock on a file, which the system frees when its process dies. */
final class ProcessLock implements Closeable {
  // Closing any descriptor of a file frees the process's lock on it, so none is opened twice.
  private static final Set<String> HELD = new HashSet<>();

  private final String path;
  private final FileOutputStream file;

  private ProcessLock(String path) throws IOException {
    this.path = path;
    file = new FileOutputStream(path, true);
  }

  /** Creates the file if need be. Returns null if it is held. */
  static ProcessLock tryLock(File target) throws IOException {
    target.getAbsoluteFile().getParentFile().mkdirs();
    String path = target.getCanonicalPath();
    synchronized (HELD) {
      if (HELD.contains(path)) {
        return null;
      }
      ProcessLock lock = new ProcessLock(path);
      boolean won = false;
      try {
        won = lock.file.getChannel().tryLock() != null && HELD.add(path);
        return won ? lock : null;
      } finally {
        if (!won) {
          lock.close();
        }
      }
    }
  }

  @Override
  public void close() throws IOException {
    synchronized (HELD) {
      HELD.remove(path);
      file.close();
    }
  }
}
