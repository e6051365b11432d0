package org.pytorch.executorch;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;
import org.pytorch.executorch.LoadOptions.TensorOrder;

/** Code for a channels-last model gets the numbers that it means, or an exception. */
class TensorOrderTest {
  private static final String PATH = Models.path("channels_last.pte");
  private static final Object[] CHOICES = {"channels-last", "(AS_EXPORTED)", "(ROW_MAJOR)"};

  /** The model's stored input, laid out as code for the official library does. */
  private final Tensor pixels =
      Tensor.fromBlob(new float[] {0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11}, new long[] {1, 3, 2, 2});

  private final Tensor answer = Models.answers("channels_last").get(0);
  private final Tensor target = Tensor.zeros(answer.shape(), DType.FLOAT);

  private void assertInterleaved(Tensor output) {
    float[] a = answer.getDataAsFloatArray();
    float[] interleaved = {a[0], a[4], a[1], a[5], a[2], a[6], a[3], a[7]};
    assertArrayEquals(interleaved, output.getDataAsFloatArray(), 1e-5f);
  }

  @Test
  void inputsAndOutputsWhoseOrderIsNotStatedAreRefused() {
    EValue[] stated = {EValue.from(pixels.asChannelsLast())};
    try (Module module = Module.load(PATH)) {
      Checks.assertRefused(() -> module.forward(EValue.from(pixels)), CHOICES);
      Checks.assertRefused(() -> module.forward(EValue.from(pixels)), "input 0");
      Checks.assertRefused(() -> module.forward(stated), CHOICES);
      Checks.assertRefused(() -> module.forwardInto(stated, new Tensor[] {target}), "output 0");
      module.forwardInto(stated, new Tensor[] {target.asChannelsLast()});
      assertInterleaved(target);
    }
  }

  @Test
  void asExportedGivesWhatTheOfficialLibraryDoes() {
    LoadOptions options = LoadOptions.builder().tensorOrder(TensorOrder.AS_EXPORTED).build();
    try (Module module = Module.load(PATH, options)) {
      Tensor output = module.forward(EValue.from(pixels))[0].toTensor();
      assertInterleaved(output);
      assertTrue(output.isChannelsLast());
      module.forwardInto(new EValue[] {EValue.from(pixels)}, new Tensor[] {target});
      assertInterleaved(target);
    }
    try (Module ordinary = Module.load(Models.path("layers_xnnpack.pte"), options)) {
      Models.assertWorks("layers_xnnpack", ordinary);
    }
  }

  @Test
  void rowMajorGivesWhatPyTorchDoes() {
    LoadOptions options = LoadOptions.builder().tensorOrder(TensorOrder.ROW_MAJOR).build();
    try (Module module = Module.load(PATH, options)) {
      Models.assertWorks("channels_last", module);
      assertFalse(module.forward(Models.inputs("channels_last"))[0].toTensor().isChannelsLast());
    }
  }
}
