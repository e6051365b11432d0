import java.util.concurrent.TimeUnit;
import org.pytorch.executorch.DType;
import org.pytorch.executorch.ETDump;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.Module;
import org.pytorch.executorch.ProfilingOptions;
import org.pytorch.executorch.Tensor;

/** Arguments: MODEL TRACE. */
final class OneSlowRun {
  public static void main(String[] arguments) {
    Module model = Module.load(arguments[0], Module.LOAD_MODE_FILE, 1);
    EValue small = EValue.from(Tensor.ones(new long[] {2, 256}, DType.FLOAT));
    EValue large = EValue.from(Tensor.ones(new long[] {2048, 256}, DType.FLOAT));

    ETDump.enableProfiling(ProfilingOptions.builder().slowerThan(1, TimeUnit.MILLISECONDS).build());
    for (int run = 0; run < 10_000; run++) {
      model.forward(run == 6543 ? large : small);
    }
    ETDump.writeETDump(arguments[1]);
  }
}
