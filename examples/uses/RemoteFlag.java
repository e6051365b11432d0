import org.pytorch.executorch.ETDump;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.Module;
import org.pytorch.executorch.Tensor;

/**
 * Profiles when a flag from the app's own server says so. For Firebase, see docs/production.md.
 *
 * <pre>java -cp "$(etprof classpath)" RemoteFlag.java MODEL TRACE true|false</pre>
 */
public class RemoteFlag {
  public static void main(String[] args) {
    boolean remoteFlag = Boolean.parseBoolean(args[2]);
    if (remoteFlag) {
      ETDump.enableProfiling(args[1]);
    }

    try (Module module = Module.load(args[0])) {
      module.forward(inputsFor(module));
    }

    if (ETDump.isProfilingEnabled()) {
      ETDump.writeETDump();
      byte[] trace = ETDump.getETDumpData();
      ETDump.disableProfiling();
      System.out.println("Profiled: " + (trace == null ? 0 : trace.length) + " bytes");
    }
  }

  /** Stands for the app's own inputs. */
  private static EValue[] inputsFor(Module module) {
    return module.getMethodMetadata("forward").getInputs().stream()
        .map(input -> EValue.from(Tensor.ones(input.getShape(), input.getDType())))
        .toArray(EValue[]::new);
  }
}
