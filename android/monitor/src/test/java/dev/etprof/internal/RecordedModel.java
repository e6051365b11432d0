package dev.etprof.internal;

import dev.etprof.monitor.Monitor;
import dev.etprof.monitor.Probe;
import dev.etprof.monitor.Recorders;
import java.nio.file.Path;

/** What the contract suite records: a probe of a real file, around no work. */
public final class RecordedModel implements AutoCloseable {
  public static final Capture CAPTURE = Recorders.processCapture();
  public static final String UNFINISHED_WRITE = ".etprof-0123456789abcdef0123456789abcdef.tmp";

  private final Probe probe;

  public RecordedModel(String model) {
    Path file = Path.of(System.getProperty("etprof.models")).resolve(model);
    probe = Probe.of(file.toString(), "forward");
  }

  public static void setTag(String tag) {
    Monitor.setTag(tag);
  }

  public void load() {
    probe.load(() -> null);
  }

  public void run(int times) {
    for (int i = 0; i < times; i++) {
      probe.measure(new long[][] {{2, 2}, {2, 2}}, () -> null);
    }
  }

  /** Runs dynamic.pte. */
  public void runRows(int rows) {
    probe.stop(probe.start(), new long[] {rows, 8});
  }

  /** Makes a run of lookup.pte fail. */
  public void fail() {
    probe.measure(
        new long[][] {{2, 2}, {2, 2}},
        () -> {
          throw new IllegalStateException("index out of range");
        });
  }

  @Override
  public void close() {}
}
