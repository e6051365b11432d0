import org.pytorch.executorch.DType;
import org.pytorch.executorch.ETDump;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.Module;
import org.pytorch.executorch.Tensor;

/** Takes MODEL and TRACE, and runs five prompts of 100 tokens, each followed by 20 single ones. */
public class PromptsAndTokens {
  public static void main(String[] args) {
    ETDump.enableProfiling(args[1]);
    try (Module module = Module.load(args[0], Module.LOAD_MODE_FILE, 1)) {
      EValue position = EValue.from(Tensor.ones(new long[] {1}, DType.INT64));
      for (int run = 0; run < 105; run++) {
        long[] shape = {1, run % 21 == 0 ? 100 : 1};
        module.forward(EValue.from(Tensor.ones(shape, DType.INT64)), position);
      }
    }
    ETDump.writeETDump();
  }
}
