import java.io.FileInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.nio.channels.FileChannel;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import org.pytorch.executorch.BackendOptionsMap;
import org.pytorch.executorch.DType;
import org.pytorch.executorch.ETDump;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.ExecutorchRuntimeException;
import org.pytorch.executorch.LoadOptions;
import org.pytorch.executorch.Module;
import org.pytorch.executorch.ProfilingOptions;
import org.pytorch.executorch.Tensor;

/**
 * The code that docs/java.md and docs/app.md show. Takes tests/models/add.pte and a new file.
 *
 * <pre>java -cp "$(etprof classpath)" Tour.java MODEL TRACE</pre>
 */
public class Tour {
  public static void main(String[] args) throws IOException {
    run(args[0]);
    loadInOtherWays(args[0]);
    try (Module module = Module.load(args[0])) {
      runWithoutAllocating(module);
      catchAnError(module);
      profile(module, args[1]);
      tagRuns(module);
      keepOnlySlowRuns();
    }
  }

  private static void run(String path) {
    try (Module module = Module.load(path)) {
      Tensor x = Tensor.fromBlob(new float[] {1, 2, 3, 4}, new long[] {2, 2});
      EValue[] outputs = module.forward(EValue.from(x), EValue.from(x));
      float[] sum = outputs[0].toTensor().getDataAsFloatArray();
      System.out.println(Arrays.toString(sum));
    }
  }

  private static void loadInOtherWays(String path) throws IOException {
    BackendOptionsMap sideBySide =
        new BackendOptionsMap()
            .setInt("XnnpackBackend", "workspace_sharing_mode", 0)
            .setBoolean("XnnpackBackend", "weight_cache_enabled", false);
    LoadOptions options =
        LoadOptions.builder()
            .name("add.pte")
            .numThreads(2)
            .tensorOrder(LoadOptions.TensorOrder.AS_EXPORTED)
            .backendOptions(sideBySide)
            .build();
    try (FileInputStream file = new FileInputStream(path)) {
      long size = file.getChannel().size();
      Module.load(file.getFD(), 0, size, options).close();
      ByteBuffer mapped = file.getChannel().map(FileChannel.MapMode.READ_ONLY, 0, size);
      Module.load(mapped, options).close();
    }
  }

  private static void runWithoutAllocating(Module module) {
    long[] shape = {2, 2};
    FloatBuffer frame = Tensor.allocateFloatBuffer(4);
    FloatBuffer result = Tensor.allocateFloatBuffer(4);
    EValue input = EValue.from(Tensor.fromBlob(frame, shape));
    EValue[] inputs = {input, input};
    Tensor[] outputs = {Tensor.fromBlob(result, shape)};
    for (int i = 0; i < 3; i++) {
      frame.put(0, i);
      module.forwardInto(inputs, outputs);
      System.out.println(result.get(0));
    }
  }

  private static void catchAnError(Module module) {
    EValue wrong = EValue.from(Tensor.ones(new long[] {4}, DType.INT64));
    try {
      module.forward(wrong, wrong);
    } catch (ExecutorchRuntimeException e) {
      System.out.println(e.getMessage());
    }
  }

  private static void profile(Module module, String tracePath) {
    EValue one = EValue.from(Tensor.ones(new long[] {2, 2}, DType.FLOAT));
    EValue[] inputs = {one, one};
    ETDump.enableProfiling(tracePath);
    module.forward(inputs);
    if (!ETDump.writeETDump()) {
      System.err.println(ETDump.status().getLastError());
    }
    ETDump.disableProfiling();
  }

  private static void tagRuns(Module module) {
    EValue one = EValue.from(Tensor.ones(new long[] {2, 2}, DType.FLOAT));
    EValue[] inputs = {one, one};
    module.tagged("prefill").forward(inputs);
    module.tagged("decode").atPosition(100).forward(inputs); // the model has seen 100 tokens
  }

  private static void keepOnlySlowRuns() {
    ETDump.enableProfiling(
        ProfilingOptions.builder()
            .slowerThan(50, TimeUnit.MILLISECONDS)
            .maxRuns(20)
            .duration(1, TimeUnit.HOURS)
            .build());
    System.out.println(ETDump.status());
    ETDump.disableProfiling();
  }
}
