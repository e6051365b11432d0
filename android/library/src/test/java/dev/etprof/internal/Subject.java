package dev.etprof.internal;

import java.nio.file.Path;
import org.pytorch.executorch.DType;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.Module;
import org.pytorch.executorch.NativeRecorder;
import org.pytorch.executorch.Tensor;

/** What the contract suite records: add.pte, on the real ExecuTorch. The monitor has a twin. */
public final class Subject implements AutoCloseable {
  public static final Capture CAPTURE = NativeRecorder.CAPTURE;

  private final Module module =
      Module.load(Path.of(System.getProperty("etprof.models"), "add.pte").toString());

  public void run(int times) {
    EValue ones = EValue.from(Tensor.ones(new long[] {2, 2}, DType.FLOAT));
    for (int i = 0; i < times; i++) {
      module.forward(ones, ones);
    }
  }

  @Override
  public void close() {
    module.destroy();
  }
}
