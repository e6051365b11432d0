package org.pytorch.executorch;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.Arrays;
import org.junit.jupiter.api.Test;

class OutputRowsTest {
  @Test
  void onlyTheRowsThatAreAskedForAreCopied() {
    EValue[] inputs = Models.inputs("dynamic");
    try (Module module = Models.load("dynamic")) {
      float[] all = module.forward(inputs)[0].toTensor().getDataAsFloatArray();
      Tensor last = Tensor.zeros(new long[] {2, 2}, DType.FLOAT);
      module.executeRowsInto("forward", inputs, all.length / 2 - 2, last);
      float[] expected = Arrays.copyOfRange(all, all.length - 4, all.length);
      assertArrayEquals(expected, last.getDataAsFloatArray());
    }
  }

  @Test
  void rowsThatTheOutputLacksAreRefused() {
    try (Module module = Models.load("dynamic")) {
      assertRefused(module, 3, DType.FLOAT, 2, 2);
      assertRefused(module, -1, DType.FLOAT, 1, 2);
      assertRefused(module, Long.MAX_VALUE, DType.FLOAT, 1, 2);
      assertRefused(module, 0, DType.FLOAT, 1, 4);
      assertRefused(module, 0, DType.FLOAT, 1, 0);
      assertRefused(module, 0, DType.FLOAT, 2);
      assertRefused(module, 0, DType.DOUBLE, 1, 2);
    }
  }

  /** The output has four rows of two floats. */
  private static void assertRefused(Module module, long firstRow, DType dtype, long... shape) {
    EValue[] inputs = {Models.ones(4, 8)};
    Tensor rows = Tensor.zeros(shape, dtype);
    assertThrows(
        ExecutorchRuntimeException.class,
        () -> module.executeRowsInto("forward", inputs, firstRow, rows));
  }
}
