import org.pytorch.executorch.ETDump;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.Module;
import org.pytorch.executorch.Tensor;

/**
 * Profiles a model with and without XNNPACK. Then run: etprof compare CPU_TRACE XNN_TRACE
 *
 * <pre>java -cp "$(etprof classpath)" CompareBackends.java CPU CPU_TRACE XNN XNN_TRACE</pre>
 */
public class CompareBackends {
  public static void main(String[] args) {
    profile(args[0], args[1]);
    profile(args[2], args[3]);
    ETDump.disableProfiling();
  }

  private static void profile(String model, String trace) {
    ETDump.enableProfiling(trace);
    try (Module module = Module.load(model)) {
      EValue[] inputs = inputsFor(module);
      for (int run = 0; run < 30; run++) {
        module.forward(inputs);
      }
    }
    ETDump.writeETDump();
  }

  /** Stands for the app's own inputs. */
  private static EValue[] inputsFor(Module module) {
    return module.getMethodMetadata("forward").getInputs().stream()
        .map(input -> EValue.from(Tensor.ones(input.getShape(), input.getDType())))
        .toArray(EValue[]::new);
  }
}
