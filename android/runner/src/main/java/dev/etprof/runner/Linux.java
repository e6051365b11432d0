package dev.etprof.runner;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigInteger;
import java.util.List;

/** What a job asks of the kernel, which neither Java nor Android has a call for. */
final class Linux {
  private Linux() {}

  /** Pins the calling thread, and so the threads that it starts from now on. */
  static void pin(List<String> cores) throws IOException {
    BigInteger mask = BigInteger.ZERO;
    for (String core : cores) {
      mask = mask.setBit(Integer.parseInt(core));
    }
    String thread = new File("/proc/thread-self").getCanonicalFile().getName();
    Process taskset = new ProcessBuilder("taskset", "-p", mask.toString(16), thread).start();
    String complaint = readAll(taskset.getErrorStream()).trim();
    try {
      if (taskset.waitFor() != 0) {
        throw new IOException(complaint);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IOException("interrupted", e);
    }
  }

  /** Returns a file of /proc, or nothing where there is none. */
  static String readStatus(String path, boolean resetPeak) throws IOException {
    if (resetPeak) {
      try {
        Reply.write(new File("/proc/self/clear_refs"), new byte[] {'5'});
      } catch (IOException refused) {
        // The harness sees that the peak stayed, and allows for it.
      }
    }
    return new File(path).canRead() ? readAll(new FileInputStream(path)) : "";
  }

  private static String readAll(InputStream source) throws IOException {
    try (InputStream stream = source) {
      ByteArrayOutputStream all = new ByteArrayOutputStream();
      byte[] block = new byte[4096];
      for (int count = stream.read(block); count >= 0; count = stream.read(block)) {
        all.write(block, 0, count);
      }
      return all.toString("UTF-8");
    }
  }
}
