import org.pytorch.executorch.ETDump;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.Module;
import org.pytorch.executorch.Tensor;

/**
 * Profiles two models into a file each. Enabling again starts a new capture.
 *
 * <pre>java -cp "$(etprof classpath)" OneTracePerModel.java MODEL_A TRACE_A MODEL_B TRACE_B</pre>
 */
public class OneTracePerModel {
  public static void main(String[] args) {
    ETDump.enableProfiling(args[1]);
    Module first = Module.load(args[0]);
    first.forward(inputsFor(first));
    ETDump.writeETDump();

    ETDump.enableProfiling(args[3]);
    Module second = Module.load(args[2]);
    second.forward(inputsFor(second));
    ETDump.writeETDump();

    ETDump.disableProfiling();
    first.destroy();
    second.destroy();
  }

  /** Stands for the app's own inputs. */
  private static EValue[] inputsFor(Module module) {
    return module.getMethodMetadata("forward").getInputs().stream()
        .map(input -> EValue.from(Tensor.ones(input.getShape(), input.getDType())))
        .toArray(EValue[]::new);
  }
}
