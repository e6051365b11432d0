package probe;

import dev.etprof.monitor.Limits;
import dev.etprof.monitor.Monitor;
import dev.etprof.monitor.MonitorOptions;
import dev.etprof.monitor.Probe;
import dev.etprof.monitor.RemoteProfiling;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.CompilerControl;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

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

  /** A capture that times no run. If a server asked for it, it notes them all in its journal. */
  @State(Scope.Thread)
  public static class Journal {
    @Param({"false", "true"})
    public boolean on;

    final Probe probe = Probe.of("model.pte", ByteBuffer.allocate(16), "forward");
    private Path folder;
    private RemoteProfiling profiling;

    @Setup
    public void start() throws IOException, InterruptedException {
      Monitor.setTag("camera");
      folder = Files.createTempDirectory("etprof-bench");
      profiling = new RemoteProfiling(folder.toFile(), trace -> {}, new Limits().withShapes(true));
      profiling.apply(Map.of("enable_profiling", "" + on, "etprof_sample_rate", "0")::get);
      profiling.await(1, TimeUnit.MINUTES);
      if (!on) {
        Monitor.enable(MonitorOptions.builder().sampleRate(0).build());
      }
      if (profiling.status().isRecording() != on) {
        throw new IllegalStateException(profiling.status().toString());
      }
    }

    @TearDown
    public void stop() throws IOException, InterruptedException {
      profiling.close();
      profiling.await(1, TimeUnit.MINUTES);
      try (Stream<Path> files = Files.walk(folder)) {
        files.sorted(Comparator.reverseOrder()).forEach(file -> file.toFile().delete());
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
  public Object noting(Journal state) {
    long start = state.probe.start(shape);
    Object result = forward();
    state.probe.stop(start, shape);
    return result;
  }

  @Benchmark
  public Object startAndStop(Switch state) {
    long start = state.probe.start();
    Object result = forward();
    state.probe.stop(start, shape);
    return result;
  }
}
