import org.pytorch.executorch.ETDump;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.Module;
import org.pytorch.executorch.Tensor;

/**
 * Profiles run 42 of 1,000. The other runs pay nothing.
 *
 * <pre>java -cp "$(etprof classpath)" ProfileOneRun.java MODEL TRACE</pre>
 */
public class ProfileOneRun {
  public static void main(String[] args) {
    try (Module module = Module.load(args[0])) {
      EValue[] inputs = inputsFor(module);
      for (int run = 0; run < 1000; run++) {
        if (run == 42) {
          ETDump.enableProfiling(args[1]);
        }
        module.forward(inputs);
        if (run == 42) {
          ETDump.writeETDump();
          ETDump.disableProfiling();
        }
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
