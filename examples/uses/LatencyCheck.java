import org.pytorch.executorch.ETDump;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.Module;
import org.pytorch.executorch.Tensor;

/**
 * The body of a performance test. When it fails, the trace shows where the time went.
 *
 * <pre>java -cp "$(etprof classpath)" LatencyCheck.java MODEL TRACE BUDGET_MS</pre>
 */
public class LatencyCheck {
  public static void main(String[] args) {
    ETDump.enableProfiling(args[1]);
    try (Module module = Module.load(args[0])) {
      EValue[] inputs = inputsFor(module);
      long start = System.nanoTime();
      module.forward(inputs);
      double millis = (System.nanoTime() - start) / 1e6;
      ETDump.writeETDump();

      if (millis > Double.parseDouble(args[2])) {
        throw new AssertionError("The run took " + millis + " ms. See " + args[1]);
      }
      if (ETDump.getETDumpData() == null) {
        throw new AssertionError("Nothing was captured: " + ETDump.status());
      }
    } finally {
      ETDump.disableProfiling();
    }
  }

  /** Stands for the app's own inputs. */
  private static EValue[] inputsFor(Module module) {
    return module.getMethodMetadata("forward").getInputs().stream()
        .map(input -> EValue.from(Tensor.ones(input.getShape(), input.getDType())))
        .toArray(EValue[]::new);
  }
}
