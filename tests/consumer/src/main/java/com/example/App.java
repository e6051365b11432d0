package com.example;

import java.util.Arrays;
import org.pytorch.executorch.ETDump;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.ExecutorchRuntimeException;
import org.pytorch.executorch.Module;
import org.pytorch.executorch.Tensor;

/** Crosses JNI in each direction. Its arguments are the models' folder and the trace to write. */
public final class App {
  private App() {}

  public static void main(String[] arguments) {
    ETDump.enableProfiling(arguments[1]);
    try (Module add = Module.load(arguments[0] + "/add.pte");
        Module mixed = Module.load(arguments[0] + "/mixed_xnnpack.pte")) {
      EValue input = EValue.from(Tensor.fromBlob(new float[] {1, 2, 3, 4}, new long[] {2, 2}));
      float[] sum = add.forward(input, input)[0].toTensor().getDataAsFloatArray();
      System.out.println("sum " + Arrays.toString(sum));
      mixed.forward(EValue.from(Tensor.fromBlob(new float[256], new long[] {4, 64})));
      System.out.println(Arrays.toString(mixed.getMethodMetadata("forward").getBackends()));
    }
    System.out.println("written " + ETDump.writeETDump());
    System.out.println("kept " + ETDump.status().getRunsKept());
    ETDump.disableProfiling();

    try (Module lookup = Module.load(arguments[0] + "/lookup.pte")) {
      lookup.forward(EValue.from(Tensor.fromBlob(new long[] {0, 1, 99}, new long[] {1, 3})));
    } catch (ExecutorchRuntimeException e) {
      System.out.println("error " + e.getErrorCode() + ": " + e.getMessage());
    }
  }
}
