package org.pytorch.executorch;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.pytorch.executorch.Checks.assertRefused;

import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.nio.FloatBuffer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Running into the caller's tensors. */
@ExtendWith(Checks.NoCapture.class)
class OutputTensorsTest {
  private static Tensor[] zeros(long... shape) {
    return new Tensor[] {Tensor.zeros(shape, DType.FLOAT)};
  }

  @ParameterizedTest
  @CsvSource({"false, false", "false, true", "true, false", "true, true"})
  void nothingIsAllocatedOnTheJavaHeap(boolean profiling, boolean direct) {
    var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
    Tensor shared = Tensor.fromBlob(Tensor.allocateFloatBuffer(4), new long[] {2, 2});
    EValue[] inputs = {Models.ones(2, 2), direct ? EValue.from(shared) : Models.ones(2, 2)};
    Tensor[] outputs = zeros(2, 2);
    try (Module module = Models.load("add")) {
      if (profiling) {
        ETDump.enableProfiling();
      }
      // The compiler may allocate once on this thread, so take the quietest of a few rounds.
      long fewest = Long.MAX_VALUE;
      for (int round = 0; round < 5; round++) {
        long before = threads.getCurrentThreadAllocatedBytes();
        for (int i = 0; i < 100; i++) {
          module.forwardInto(inputs, outputs);
        }
        fewest = Math.min(fewest, threads.getCurrentThreadAllocatedBytes() - before);
      }
      assertEquals(0, fewest);
      long before = threads.getCurrentThreadAllocatedBytes();
      module.forward(inputs);
      assertTrue(threads.getCurrentThreadAllocatedBytes() > before, "the count does not move");
    }
  }

  @Test
  void aTensorMayBeBothInputAndOutput() {
    Tensor state = Tensor.ones(new long[] {2, 2}, DType.FLOAT);
    EValue[] inputs = {EValue.from(state), EValue.from(state)};
    try (Module module = Models.load("add")) {
      for (int i = 0; i < 3; i++) {
        module.executeInto("forward", inputs, new Tensor[] {state});
      }
    }
    assertArrayEquals(new float[] {8, 8, 8, 8}, state.getDataAsFloatArray());
  }

  @Test
  void aTensorThatDoesNotFitIsRefusedBeforeTheStateChanges() {
    EValue[] inputs = {Models.ones(4)};
    Tensor[] integers = {Tensor.zeros(new long[] {4}, DType.INT32)};
    FloatBuffer readOnly = Tensor.allocateFloatBuffer(4).asReadOnlyBuffer();
    Tensor[] frozen = {Tensor.fromBlob(readOnly, new long[] {4})};
    try (Module counter = Models.load("counter")) {
      assertRefused(() -> counter.forwardInto(inputs, zeros(3)), "output 0", "[4]", "[3]");
      assertRefused(() -> counter.forwardInto(inputs, zeros(2, 2)), "[4]", "[2, 2]");
      assertRefused(() -> counter.forwardInto(inputs, integers), "FLOAT", "int32");
      assertRefused(() -> counter.forwardInto(inputs, frozen), "read-only");
      assertRefused(() -> counter.forwardInto(inputs, new Tensor[2]), "expected 1", "got 2");
      counter.forwardInto(inputs, new Tensor[1]);
      assertEquals(2, Models.first(counter.forward(inputs)));
    }
  }

  @Test
  void aDynamicOutputMustHaveTheShapeOfItsRun() {
    EValue[] inputs = Models.inputs("dynamic");
    try (Module module = Models.load("dynamic")) {
      assertRefused(() -> module.forwardInto(inputs, zeros(3, 2)), "[4, 2]", "[3, 2]");
      assertRefused(() -> module.forwardInto(inputs, zeros(2, 4)), "[4, 2]", "[2, 4]");
      Tensor[] outputs = zeros(4, 2);
      module.forwardInto(inputs, outputs);
      Models.assertClose(Models.answers("dynamic").get(0), outputs[0]);
    }
  }

  @Test
  void theModuleKeepsNoTensorOfTheCallers() {
    try (Module module = Models.load("counter")) {
      Tensor[] outputs = zeros(4);
      module.forwardInto(new EValue[] {Models.ones(4)}, outputs);
      WeakReference<Object> data = new WeakReference<>(outputs[0].getRawDataBuffer().array());
      outputs[0] = null;
      System.gc();
      assertNull(data.get());
    }
  }
}
