package dev.etprof.internal;

import dev.etprof.monitor.Recorders;
import java.io.File;

/** The recorder of one simulated process. The full library has its own. */
public final class SimulatedProcess {
  /** How many of them one JVM can hold at a time. */
  public static final int AT_ONCE = 2;

  private final Recorders own = Recorders.ofNewProcess();

  public Capture capture() {
    return own.capture();
  }

  public void run(int times) {
    for (int i = 0; i < times; i++) {
      own.probe().stop(own.probe().start());
    }
  }

  /** Leaves the journal as a kill inside a run would. Returns whether the run was profiled. */
  public boolean dieInsideRun(File journal, String tag) {
    return own.probe().tagged(tag).start(new long[] {1, 3}) != 0;
  }

  public void end() {}
}
