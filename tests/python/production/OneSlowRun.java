import java.lang.management.ManagementFactory;
import java.util.concurrent.TimeUnit;
import org.pytorch.executorch.DType;
import org.pytorch.executorch.ETDump;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.Module;
import org.pytorch.executorch.ProfilingOptions;
import org.pytorch.executorch.Tensor;

/** Arguments: MODEL TRACE. Prints the threshold, then the time of each run as the app saw it. */
final class OneSlowRun {
  public static void main(String[] arguments) {
    Module model = Module.load(arguments[0], Module.LOAD_MODE_FILE, 1);
    EValue small = EValue.from(Tensor.ones(new long[] {2, 256}, DType.FLOAT));
    EValue large = EValue.from(Tensor.ones(new long[] {2048, 256}, DType.FLOAT));

    // CPU time does not grow on a busy machine, and a run never takes less than it.
    model.forward(large);
    var clock = ManagementFactory.getThreadMXBean();
    long before = clock.getCurrentThreadCpuTime();
    model.forward(large);
    long threshold = (clock.getCurrentThreadCpuTime() - before) / 3;

    ETDump.enableProfiling(
        ProfilingOptions.builder().slowerThan(threshold, TimeUnit.NANOSECONDS).build());
    StringBuilder times = new StringBuilder().append(threshold);
    for (int run = 0; run < 10_000; run++) {
      long start = System.nanoTime();
      model.forward(run == 6543 ? large : small);
      times.append('\n').append(System.nanoTime() - start);
    }
    ETDump.writeETDump(arguments[1]);
    System.out.println(times);
  }
}
