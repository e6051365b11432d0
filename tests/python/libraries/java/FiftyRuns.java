import org.pytorch.executorch.DType;
import org.pytorch.executorch.ETDump;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.Module;
import org.pytorch.executorch.Tensor;

/** For each MODEL TRACE pair: a refused run if the trace is "refused", then 50 good ones. */
public class FiftyRuns {
  public static void main(String[] args) {
    for (int at = 0; at < args.length; at += 2) {
      try (Module module = Module.load(args[at], Module.LOAD_MODE_FILE, 1)) {
        long[] shape = module.getMethodMetadata("forward").getInputs().get(0).getShape();
        ETDump.enableProfiling(args[at + 1]);
        if (args[at + 1].endsWith("refused")) {
          try {
            module.forward(EValue.from(Tensor.ones(new long[] {1000, 1000}, DType.FLOAT)));
          } catch (RuntimeException e) {
            System.out.println(e.getMessage());
          }
        }
        for (int run = 0; run < 50; run++) {
          module.forward(EValue.from(Tensor.ones(shape, DType.FLOAT)));
        }
        ETDump.writeETDump();
      }
    }
  }
}
