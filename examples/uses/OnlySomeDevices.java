import org.pytorch.executorch.ETDump;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.Module;
import org.pytorch.executorch.Tensor;

/**
 * Profiles only on devices with few cores. On Android, test Build.MODEL or isLowRamDevice().
 *
 * <pre>java -cp "$(etprof classpath)" OnlySomeDevices.java MODEL TRACE MOST_CORES</pre>
 */
public class OnlySomeDevices {
  public static void main(String[] args) {
    boolean smallDevice = Runtime.getRuntime().availableProcessors() <= Integer.parseInt(args[2]);
    if (smallDevice) {
      ETDump.enableProfiling(args[1]);
    }

    try (Module module = Module.load(args[0])) {
      module.forward(inputsFor(module));
    }

    if (smallDevice) {
      ETDump.writeETDump();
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
