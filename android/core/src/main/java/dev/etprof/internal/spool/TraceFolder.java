package dev.etprof.internal.spool;

import dev.etprof.internal.Machine;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.regex.Pattern;

/**
 * The spool's files. A trace appears whole or not at all, also when two processes write, and other
 * files are left alone.
 *
 * <p>A name is 32 hex digits: 12 of time, 6 that count a request's runs, and 14 random ones. In the
 * first release's names the 13th digit is 4, which no count reaches.
 */
public final class TraceFolder {
  public static final int BLOCK_BYTES = 4096;

  private static final Pattern TRACE = Pattern.compile("[0-9a-f]{32}\\.etdump\\.gz");
  private static final Pattern PARTIAL = Pattern.compile("([0-9a-f]{32}|trace)\\.partial");
  private static final int TIME_END = 12;
  private static final int RUNS_END = 18;

  private final Machine machine;
  private final File folder;

  public TraceFolder(Machine machine, File folder) {
    this.machine = machine;
    this.folder = folder;
  }

  /** A file takes whole blocks on disk, which also bounds the number of files. */
  static long diskBytes(long length) {
    return (length + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
  }

  public static long runsIn(File trace) {
    String digits = trace.getName().substring(TIME_END, RUNS_END);
    return digits.charAt(0) == '0' ? Long.parseLong(digits, 16) : 0;
  }

  public long runs() {
    long runs = 0;
    for (File trace : oldestFirst()) {
      runs += runsIn(trace);
    }
    return runs;
  }

  public File named(String name) {
    return new File(folder, name);
  }

  public List<File> oldestFirst() {
    return list(TRACE);
  }

  /** Nothing stays charged unless the trace is in the folder. */
  void write(byte[] gzipped, long runs, Outbox.Accounting accounting) throws IOException {
    deleteAbandoned();
    String name = nextName(runs);
    File partial = named(name + ".partial");
    try (Closeable lock = machine.tryLock(partial)) {
      if (lock == null) {
        throw new IOException("another process has " + partial);
      }
      machine.write(partial, gzipped);
      boolean placed = false;
      try {
        accounting.charge(runs, gzipped.length);
        machine.rename(partial, named(name + ".etdump.gz"));
        placed = true;
      } finally {
        if (!placed) {
          accounting.refund(runs, gzipped.length);
        }
      }
    } finally {
      partial.delete();
    }
  }

  /** A writer that is alive holds a lock on its file. */
  private void deleteAbandoned() throws IOException {
    for (File partial : list(PARTIAL)) {
      try (Closeable lock = machine.tryLock(partial)) {
        if (lock != null) {
          machine.delete(partial);
        }
      }
    }
  }

  private List<File> list(Pattern kind) {
    List<File> files = new ArrayList<>();
    String[] names = folder.list();
    for (String name : names == null ? new String[0] : names) {
      if (kind.matcher(name).matches()) {
        files.add(named(name));
      }
    }
    Collections.sort(files);
    return files;
  }

  /** Names sort by age, also within a millisecond and when the clock goes back. */
  private String nextName(long runs) {
    long millis = Math.max(0, machine.wallMillis());
    List<File> traces = oldestFirst();
    if (!traces.isEmpty()) {
      String newest = traces.get(traces.size() - 1).getName();
      millis = Math.max(millis, Long.parseLong(newest.substring(0, TIME_END), 16) + 1);
    }
    String random = UUID.randomUUID().toString().replace("-", "").substring(RUNS_END);
    return String.format(Locale.ROOT, "%012x%06x%s", millis, runs, random);
  }
}
