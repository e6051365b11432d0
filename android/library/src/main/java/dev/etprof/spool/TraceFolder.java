package dev.etprof.spool;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.regex.Pattern;

/** The spool's files. A trace appears whole or not at all, and other files are left alone. */
final class TraceFolder {
  private static final Pattern TRACE = Pattern.compile("[0-9a-f]{32}\\.etdump\\.gz");
  private static final int TIME_DIGITS = 12;
  private static final int BLOCK_BYTES = 4096;

  private final File folder;

  TraceFolder(File folder) {
    this.folder = folder;
  }

  /** A file takes whole blocks on disk, which also bounds the number of files. */
  static long diskBytes(long length) {
    return (length + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
  }

  List<File> oldestFirst() {
    List<File> traces = new ArrayList<>();
    String[] names = folder.list();
    for (String name : names == null ? new String[0] : names) {
      if (TRACE.matcher(name).matches()) {
        traces.add(new File(folder, name));
      }
    }
    Collections.sort(traces);
    return traces;
  }

  /** One call at a time. The next call overwrites what a killed one left. */
  void write(byte[] gzipped) throws IOException {
    folder.mkdirs();
    File partial = new File(folder, "trace.partial");
    try {
      try (FileOutputStream out = new FileOutputStream(partial)) {
        out.write(gzipped);
        out.getFD().sync();
      }
      if (!partial.renameTo(new File(folder, nextName()))) {
        throw new IOException("cannot rename " + partial);
      }
    } finally {
      partial.delete();
    }
  }

  /** Names sort by age, also within a millisecond and when the clock goes back. */
  private String nextName() {
    long millis = System.currentTimeMillis();
    List<File> traces = oldestFirst();
    if (!traces.isEmpty()) {
      String newest = traces.get(traces.size() - 1).getName();
      millis = Math.max(millis, Long.parseLong(newest.substring(0, TIME_DIGITS), 16) + 1);
    }
    String random = UUID.randomUUID().toString().replace("-", "").substring(TIME_DIGITS);
    return String.format(Locale.ROOT, "%012x%s.etdump.gz", millis, random);
  }
}
