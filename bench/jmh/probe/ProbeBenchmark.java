package probe;

import dev.etprof.monitor.Monitor;
import dev.etprof.monitor.Probe;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.CompilerControl;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** What a probe adds to a call, beside what one reading of the clock takes. */
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@State(Scope.Thread)
public class ProbeBenchmark {
  private final long[] shape = {1, 3, 224, 224};

  /** A probe, with the monitor off, or on and its capture full, as it is when left on. */
  @State(Scope.Thread)
  public static class Switch {
    @Param({"false", "true"})
    public boolean on;

    final Probe probe = Probe.of("model.pte", ByteBuffer.allocate(16), "forward");

    @Setup
    public void flip() {
      Monitor.setTag("camera");
      if (on) {
        Monitor.enable();
        while (Monitor.status().getRunsDropped() == 0) {
          probe.stop(probe.start());
        }
      }
    }
  }

  /** Like a call into native code, the compiler cannot see through it. */
  @CompilerControl(CompilerControl.Mode.DONT_INLINE)
  private Object forward() {
    return shape;
  }

  @Benchmark
  public long clock() {
    return System.nanoTime();
  }

  @Benchmark
  public Object bare() {
    return forward();
  }

  @Benchmark
  public Object measure(Switch state) {
    return state.probe.measure(shape, () -> forward());
  }

  @Benchmark
  public Object startAndStop(Switch state) {
    long start = state.probe.start();
    Object result = forward();
    state.probe.stop(start, shape);
    return result;
  }
}
