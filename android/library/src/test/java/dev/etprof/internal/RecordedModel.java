package dev.etprof.internal;

import java.nio.file.Path;
import org.pytorch.executorch.DType;
import org.pytorch.executorch.ETDump;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.Module;
import org.pytorch.executorch.NativeRecorder;
import org.pytorch.executorch.Tensor;

/** What the contract suite records: a model on the real ExecuTorch. The monitor has its own. */
public final class RecordedModel implements AutoCloseable {
  public static final Capture CAPTURE = NativeRecorder.CAPTURE;
  public static final String UNFINISHED_WRITE = ".etprof-0123456789abcdef.tmp";

  private final Module module;

  public RecordedModel(String model) {
    module = Module.load(Path.of(System.getProperty("etprof.models")).resolve(model).toString());
  }

  public static void setTag(String tag) {
    ETDump.setTag(tag);
  }

  public void load() {
    module.loadMethod("forward");
  }

  public void run(int times) {
    EValue[] ones =
        module.getMethodMetadata("forward").getInputs().stream()
            .map(input -> EValue.from(Tensor.ones(input.getShape(), input.getDType())))
            .toArray(EValue[]::new);
    for (int i = 0; i < times; i++) {
      module.forward(ones);
    }
  }

  /** Runs dynamic.pte. */
  public void runRows(int rows) {
    module.forward(EValue.from(Tensor.ones(new long[] {rows, 8}, DType.FLOAT)));
  }

  /** Makes a run of lookup.pte fail. */
  public void fail() {
    module.forward(EValue.from(Tensor.fromBlob(new long[] {1, 5, 99}, new long[] {1, 3})));
  }

  @Override
  public void close() {
    module.destroy();
  }
}
