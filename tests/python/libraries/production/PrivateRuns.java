import dev.etprof.remote.RemoteProfiling;
import java.io.File;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.ExecutorchRuntimeException;
import org.pytorch.executorch.Module;
import org.pytorch.executorch.Tensor;

/** Spools loads and runs of the models in a folder, and prints an output value of each good run. */
final class PrivateRuns {
  public static void main(String[] arguments) throws InterruptedException {
    String folder = arguments[0] + "/";
    RemoteProfiling profiling =
        new RemoteProfiling(
            new File(folder),
            trace -> {
              throw new IOException("offline");
            });
    profiling.apply(key -> key.equals("enable_profiling") ? "true" : null);
    profiling.await(1, TimeUnit.MINUTES);

    run(Module.load(folder + "mixed_xnnpack.pte"), 4, 64);
    run(Module.load(folder + "linear_external.pte", List.of(folder + "linear_external.ptd")), 3, 3);
    try {
      long[] ids = {1, 2, 987_654_321_987L};
      Module.load(folder + "lookup.pte").forward(EValue.from(Tensor.fromBlob(ids, shape(1, 3))));
    } catch (ExecutorchRuntimeException e) {
      // ExecuTorch's message holds the index, which is the user's data.
    }
    profiling.close();
    profiling.await(1, TimeUnit.MINUTES);
  }

  private static void run(Module model, int rows, int columns) {
    float[] data = new float[rows * columns];
    Arrays.fill(data, 1234.5678f);
    EValue[] outputs = model.forward(EValue.from(Tensor.fromBlob(data, shape(rows, columns))));
    System.out.println(outputs[0].toTensor().getDataAsFloatArray()[0]);
  }

  private static long[] shape(long... sizes) {
    return sizes;
  }
}
