package dev.etprof.testapp;

import dev.etprof.runner.Runner;
import java.io.BufferedOutputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigInteger;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Locale;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/**
 * The files of the latest job, as one archive named after its run. Each read from the shell starts
 * a Java process on the phone, so one archive is much quicker than a read for each file.
 */
final class Results {
  private final File folder;

  Results(File appFiles) {
    folder = new File(appFiles, "results");
  }

  /** Deletes earlier results, runs the job, and returns its archive's SHA-256 in hexadecimal. */
  String produce(File job, String run) throws IOException {
    File archive = archive(run);
    delete(folder);
    File output = new File(folder, "output");
    Runner.run(job, output);
    byte[] digest = pack(output, archive);
    delete(output);
    return String.format(Locale.ROOT, "%064x", new BigInteger(1, digest));
  }

  File archive(String run) throws FileNotFoundException {
    if (run == null || !run.matches("[0-9a-f]{1,64}")) {
      throw new FileNotFoundException("not the id of a run: " + run);
    }
    return new File(folder, run + ".zip");
  }

  private static byte[] pack(File output, File archive) throws IOException {
    MessageDigest digest;
    try {
      digest = MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError(e);
    }
    byte[] buffer = new byte[1 << 16];
    try (ZipOutputStream zip =
        new ZipOutputStream(
            new BufferedOutputStream(
                new DigestOutputStream(new FileOutputStream(archive), digest)))) {
      zip.setLevel(Deflater.BEST_SPEED);
      for (File file : children(output)) {
        zip.putNextEntry(new ZipEntry(file.getName()));
        try (InputStream in = new FileInputStream(file)) {
          for (int count = in.read(buffer); count >= 0; count = in.read(buffer)) {
            zip.write(buffer, 0, count);
          }
        }
      }
    }
    return digest.digest();
  }

  private static void delete(File file) throws IOException {
    for (File child : children(file)) {
      delete(child);
    }
    if (!file.delete() && file.exists()) {
      throw new IOException("cannot delete " + file);
    }
  }

  private static File[] children(File file) {
    File[] children = file.listFiles();
    return children == null ? new File[0] : children;
  }
}
