import org.pytorch.executorch.ETDump;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.Module;
import org.pytorch.executorch.Tensor;

/**
 * Times a run, and profiles another if it was slow. ProfilingOptions.slowerThan goes further: it
 * keeps the slow run itself.
 *
 * <pre>java -cp "$(etprof classpath)" ProfileIfSlow.java MODEL TRACE BUDGET_MS</pre>
 */
public class ProfileIfSlow {
  public static void main(String[] args) {
    try (Module module = Module.load(args[0])) {
      EValue[] inputs = inputsFor(module);
      long start = System.nanoTime();
      module.forward(inputs);
      double millis = (System.nanoTime() - start) / 1e6;

      if (millis > Double.parseDouble(args[2])) {
        ETDump.enableProfiling(args[1]);
        module.forward(inputs);
        ETDump.writeETDump();
        byte[] trace = ETDump.getETDumpData();
        ETDump.disableProfiling();
        System.out.println("Slow, so profiled: " + (trace == null ? 0 : trace.length) + " bytes");
      } else {
        System.out.println("Fast enough");
      }
    }
  }

  /** Stands for the app's own inputs. */
  private static EValue[] inputsFor(Module module) {
    return module.getMethodMetadata("forward").getInputs().stream()
        .map(input -> EValue.from(Tensor.ones(input.getShape(), input.getDType())))
        .toArray(EValue[]::new);
  }
}
