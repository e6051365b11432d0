package org.pytorch.executorch;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.pytorch.executorch.Checks.assertIllegal;
import static org.pytorch.executorch.Checks.assertRefused;

import java.nio.FloatBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** Every kind of input, output and method. tests/models/export_interfaces.py has the models. */
class ValuesTest {
  @Test
  void scalarsGoInAndComeOut() {
    try (Module module = Models.load("scalars")) {
      EValue x = Models.floats(1, 2);
      EValue[] out = module.forward(x, EValue.from(3L), EValue.from(0.5), EValue.from(true));
      assertArrayEquals(new float[] {3.5f, 6.5f}, out[0].toTensor().getDataAsFloatArray());
      assertEquals(3, out[1].toInt());
      assertEquals(0.5, out[2].toDouble());
      assertTrue(out[3].toBool());
      assertEquals(
          "forward[FLOAT[2], INT, DOUBLE, BOOL] -> [FLOAT[2], INT, DOUBLE, BOOL]",
          module.getMethodMetadata("forward").toString());
      // Export fixes a scalar's value, so any other would be ignored and give wrong numbers.
      assertRefused(
          () -> module.forward(x, EValue.from(4L), EValue.from(0.5), EValue.from(true)),
          "input 1",
          "3",
          "4");
    }
  }

  @Test
  void stringsAreRealUtf8() {
    try (Module module = Models.load("text")) {
      assertEquals("héllo 🌍", module.execute("greeting")[0].toStr());
      assertEquals(2, Models.first(module.forward(Models.ones(2), EValue.from("héllo 🌍"))));
      assertRefused(() -> module.forward(Models.ones(2), EValue.from("🌕")), "input 1", "🌕");
    }
  }

  @Test
  void noneGoesInAndComesOut() {
    try (Module module = Models.load("optional")) {
      EValue[] outputs = module.forward(Models.ones(2), EValue.optionalNone());
      assertEquals(2, Models.first(outputs));
      assertTrue(outputs[1].isNone());
    }
  }

  @Test
  void aTensorMayHaveNoDimensionsOrNoElements() {
    long[] none = {0, 3};
    Tensor direct = Tensor.fromBlob(Tensor.allocateFloatBuffer(0), none);
    try (Module module = Models.load("edge_shapes")) {
      for (Tensor empty : List.of(direct, Tensor.zeros(none, DType.FLOAT))) {
        EValue[] inputs = {Models.ones(), EValue.from(empty)};
        EValue[] outputs = module.forward(inputs);
        assertArrayEquals(new long[0], outputs[0].toTensor().shape());
        assertEquals(2, Models.first(outputs));
        assertArrayEquals(none, outputs[1].toTensor().shape());
        assertArrayEquals(new byte[0], outputs[1].toTensor().getRawBytes());
        module.forwardInto(inputs, new Tensor[] {null, empty});
      }
    }
  }

  @ParameterizedTest
  @FieldSource("org.pytorch.executorch.Models#STORAGES")
  void theRarerTypesWork(UnaryOperator<Tensor> storage) {
    long[] two = {2};
    byte[] complex = Tensor.fromBlob(new float[] {1, 2, 3, 4}, new long[] {4}).getRawBytes();
    try (Module module = Models.load("more_dtypes")) {
      EValue[] inputs =
          Models.stored(
              storage,
              EValue.from(Tensor.fromBlob(new byte[] {-3, 4}, two)),
              EValue.from(Tensor.fromRawBytes(new byte[] {0, 1, 2, 0}, two, DType.INT16)),
              EValue.from(Tensor.fromBlob(new double[] {1e300, 2}, two)),
              EValue.from(Tensor.fromRawBytes(complex, two, DType.COMPLEX_FLOAT)));
      EValue[] out = module.forward(inputs);
      assertArrayEquals(new byte[] {-6, 8}, out[0].toTensor().getDataAsByteArray());
      assertArrayEquals(new short[] {512, 4}, out[1].toTensor().getDataAsShortArray());
      assertArrayEquals(new double[] {2e300, 4}, out[2].toTensor().getDataAsDoubleArray());
      assertEquals(
          FloatBuffer.wrap(new float[] {2, 4, 6, 8}), out[3].toTensor().getRawDataBuffer());
    }
  }

  @Test
  void theSchemasRareTypesPassThrough() {
    try (Module module = Models.load("options/rare_dtypes")) {
      EValue[] inputs =
          module.getMethodMetadata("forward").getInputs().stream()
              .map(input -> EValue.from(Tensor.zeros(new long[] {4}, input.getDType())))
              .toArray(EValue[]::new);
      inputs[10] = EValue.from(Tensor.ones(new long[] {4}, DType.UINT16));
      EValue[] outputs = module.forward(inputs);
      assertArrayEquals(new short[] {1, 1, 1, 1}, outputs[10].toTensor().getDataAsShortArray());
      assertEquals(DType.UINT64, outputs[12].toTensor().dtype());
    }
  }

  @Test
  void methodsShareTheStateThatTheFileOrTheOptionShares() {
    assertEquals(11, afterPut("state_shared", LoadOptions.builder()));
    assertEquals(1, afterPut("state_shared", LoadOptions.builder().shareState(false)));
    assertEquals(1, afterPut("state_private_own_plan", LoadOptions.builder()));
    assertEquals(11, afterPut("state_private_own_plan", LoadOptions.builder().shareState(true)));
  }

  private static float afterPut(String name, LoadOptions.Builder options) {
    try (Module module = Module.load(Models.path("options/" + name + ".pte"), options.build())) {
      module.execute("put", Models.floats(10));
      return Models.first(module.forward(Models.floats(1)));
    }
  }

  @Test
  void valuesNeedNotBeMemoryPlanned() {
    try (Module module = Models.load("unplanned")) {
      EValue[] first = module.forward(Models.floats(2, 3), Models.floats(4, 5));
      module.forward(Models.ones(2), Models.ones(2));
      assertArrayEquals(new float[] {6, 8}, first[0].toTensor().getDataAsFloatArray());
      assertArrayEquals(new float[] {8, 15}, first[1].toTensor().getDataAsFloatArray());
    }
  }

  @ParameterizedTest
  @FieldSource("org.pytorch.executorch.Models#STORAGES")
  void thereMayBeMoreValuesThanJniHasLocalReferences(UnaryOperator<Tensor> storage) {
    EValue[] inputs = new EValue[40];
    Arrays.setAll(inputs, i -> Models.floats(i, 0));
    try (Module module = Models.load("many_values")) {
      EValue[] outputs = module.forward(Models.stored(storage, inputs));
      for (int i = 0; i < 40; i++) {
        assertArrayEquals(new float[] {i + 1, 1}, outputs[i].toTensor().getDataAsFloatArray());
      }
    }
  }

  @Test
  void methodsGoByNameAndForwardIsOptional() {
    try (Module module = Models.load("methods")) {
      assertEquals(Set.of("encode", "decode", "vocabulary_size"), Set.of(module.getMethods()));
      module.loadMethod("encode");
      EValue[] encoded = module.execute("encode", Models.floats(4, 0));
      assertEquals(10, Models.first(module.execute("decode", encoded)));
      assertEquals(32000, module.execute("vocabulary_size")[0].toInt());
      assertRefused(() -> module.forward(encoded), "'forward'", "encode", "decode");
      assertRefused(() -> module.loadMethod("Encode"), "'Encode'");
      assertIllegal(() -> module.getMethodMetadata("forward"), "'forward'", "encode");
      assertThrows(NullPointerException.class, () -> module.execute(null));
    }
  }

  @Test
  void metadataTellsShapesTypesAndBackends() {
    MethodMetadata mixed;
    try (Module module = Models.load("mixed_xnnpack")) {
      mixed = module.getMethodMetadata("forward");
    }
    assertEquals("forward", mixed.getName());
    assertArrayEquals(new String[] {"XnnpackBackend"}, mixed.getBackends());
    assertEquals("[FLOAT[4, 10], INT64[4]]", mixed.getOutputs().toString());
    assertFalse(mixed.getInputs().get(0).isDynamic());
    try (Module module = Models.load("dynamic")) {
      ValueMetadata input = module.getMethodMetadata("forward").getInputs().get(0);
      assertArrayEquals(new long[] {32, 8}, input.getShape());
      assertEquals(ValueMetadata.Kind.TENSOR, input.getKind());
      assertTrue(input.isDynamic());
      assertFalse(input.isChannelsLast());
    }
  }

  @Test
  void theRuntimeListsWhatIsLinkedIn() {
    assertSame(ExecuTorchRuntime.getRuntime(), ExecuTorchRuntime.getRuntime());
    assertTrue(List.of(ExecuTorchRuntime.getRegisteredOps()).contains("aten::add.out"));
    assertTrue(List.of(ExecuTorchRuntime.getRegisteredBackends()).contains("XnnpackBackend"));
  }
}
