package dev.etprof.internal.spool;

import dev.etprof.internal.Ids;
import dev.etprof.internal.Machine;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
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

  /** What a trace uses of the quotas. */
  public interface Cost {
    /** The trace is about to appear. */
    void charge(long runs, long bytes) throws IOException;

    /** It did not, whether or not {@link #charge} threw. */
    void refund(long runs, long bytes);
  }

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

  /** Returns the traces that wait for their upload. */
  public List<File> oldestFirst() {
    return list(false);
  }

  /** Returns the files that were emptied after their upload, and are still to be deleted. */
  public List<File> emptied() {
    return list(true);
  }

  /** Frees what writes that were cut short have left. */
  void deleteAbandoned() throws IOException {
    machine.deleteAbandoned(Machine.list(folder, PARTIAL));
  }

  /** Nothing stays charged unless the trace is in the folder. {@code cost} may be null. */
  void write(byte[] gzipped, long runs, Cost cost) throws IOException {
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
        if (cost != null) {
          cost.charge(runs, gzipped.length);
        }
        machine.rename(partial, named(name + ".etdump.gz"));
        placed = true;
      } finally {
        if (!placed && cost != null) {
          cost.refund(runs, gzipped.length);
        }
      }
    } finally {
      partial.delete();
    }
  }

  private List<File> list(boolean empty) {
    List<File> files = new ArrayList<>();
    for (File trace : Machine.list(folder, TRACE)) {
      // A file that has just been deleted has no length either.
      if (empty ? trace.length() == 0 && trace.exists() : trace.length() > 0) {
        files.add(trace);
      }
    }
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
    return name(millis, runs);
  }

  /** Returns a new name, without its suffix. */
  public static String name(long millis, long runs) {
    String random = Ids.random().substring(RUNS_END);
    return String.format(Locale.ROOT, "%012x%06x%s", millis, runs, random);
  }
}
