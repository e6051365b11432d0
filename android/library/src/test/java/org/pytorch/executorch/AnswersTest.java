package org.pytorch.executorch;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Models give PyTorch's numbers, however they are called. */
@ExtendWith(Checks.NoCapture.class)
class AnswersTest {
  static List<String> models() {
    return List.of(
        ("add bfloat16 branch chain400 channels_last convnet_cpu convnet_xnnpack counter dtypes"
                + " dynamic encoder_cpu encoder_xnnpack layers_xnnpack linear_external lookup"
                + " mixed_xnnpack split_xnnpack")
            .split(" "));
  }

  @ParameterizedTest
  @MethodSource("models")
  void theAnswersAreRightAndProfilingChangesNoBit(String name) {
    EValue[] off = runOnce(name);
    Models.assertAnswers(Models.answers(name), off);
    for (ProfilingOptions.Level level : ProfilingOptions.Level.values()) {
      assertTrue(ETDump.enableProfiling(ProfilingOptions.builder().level(level).build()));
      EValue[] on = runOnce(name);
      for (int i = 0; i < off.length; i++) {
        assertArrayEquals(off[i].toTensor().getRawBytes(), on[i].toTensor().getRawBytes());
      }
      assertArrayEquals(new long[] {-1, 0}, Checks.trace().sequence());
    }
  }

  @ParameterizedTest
  @MethodSource("models")
  void arraysAndDirectBuffersServeAsInputsAndOutputs(String name) {
    List<Tensor> answers = Models.answers(name);
    for (UnaryOperator<Tensor> input : Models.STORAGES) {
      EValue[] inputs = Models.stored(input, Models.inputs(name));
      try (Module module = Models.load(name)) {
        Models.assertAnswers(answers, module.forward(inputs));
      }
      for (UnaryOperator<Tensor> output : Models.STORAGES) {
        Tensor[] outputs =
            answers.stream()
                .map(answer -> output.apply(Tensor.zeros(answer.shape(), answer.dtype())))
                .toArray(Tensor[]::new);
        try (Module module = Models.load(name)) {
          module.forwardInto(inputs, outputs);
        }
        for (int i = 0; i < outputs.length; i++) {
          Models.assertClose(answers.get(i), outputs[i]);
        }
      }
    }
  }

  @Test
  void outputsOutliveTheNextRunAndTheModule() {
    Tensor small;
    try (Module module = Models.load("dynamic")) {
      small = module.forward(Models.inputs("dynamic"))[0].toTensor();
      Tensor large = module.forward(Models.ones(32, 8))[0].toTensor();
      assertArrayEquals(new long[] {32, 2}, large.shape());
    }
    Models.assertClose(Models.answers("dynamic").get(0), small);
  }

  @Test
  void aSmallOutputOutlivesTheNextRunToo() {
    try (Module counter = Models.load("counter")) {
      EValue[] first = counter.forward(Models.ones(4));
      assertEquals(2, Models.first(counter.forward(Models.ones(4))));
      assertEquals(1, Models.first(first));
    }
  }

  @Test
  void switchingNeverReloadsAMethodOrAddsARun() {
    List<Runnable> switches =
        List.of(
            ETDump::enableProfiling,
            ETDump::getETDumpData,
            ETDump::enableProfiling,
            ETDump::clear,
            ETDump::disableProfiling,
            ETDump::enableProfiling);
    try (Module counter = Models.load("counter")) {
      int total = 0;
      for (Runnable change : switches) {
        change.run();
        counter.loadMethod("forward");
        assertEquals(++total, Models.first(counter.forward(Models.ones(4))));
      }
    }
  }

  @Test
  void channelsLastDataIsTakenAndGivenInEitherLayout() {
    long[] shape = {1, 3, 2, 2};
    Tensor pixels = Tensor.fromBlob(new float[] {0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11}, shape);
    EValue[] inputs = {EValue.from(pixels.asChannelsLast())};
    Tensor answer = Models.answers("channels_last").get(0);
    Tensor target = Tensor.zeros(answer.shape(), DType.FLOAT).asChannelsLast();
    try (Module module = Models.load("channels_last")) {
      assertTrue(module.getMethodMetadata("forward").getInputs().get(0).isChannelsLast());
      Models.assertAnswers(List.of(answer), module.forward(inputs));
      module.forwardInto(inputs, new Tensor[] {target});
    }
    float[] a = answer.getDataAsFloatArray();
    float[] interleaved = {a[0], a[4], a[1], a[5], a[2], a[6], a[3], a[7]};
    assertArrayEquals(interleaved, target.getDataAsFloatArray(), 1e-5f);
  }

  @Test
  void channelsLastDataSuitsAnOrdinaryModelToo() {
    Tensor image = Models.inputs("layers_xnnpack")[0].toTensor();
    float[] planes = image.getDataAsFloatArray();
    float[] pixels = new float[planes.length];
    for (int i = 0; i < pixels.length; i++) {
      pixels[i] = planes[i % 3 * 64 * 64 + i / 3];
    }
    try (Module module = Models.load("layers_xnnpack")) {
      EValue input = EValue.from(Tensor.fromBlob(pixels, image.shape()).asChannelsLast());
      Models.assertAnswers(Models.answers("layers_xnnpack"), module.forward(input));
    }
  }

  private static EValue[] runOnce(String name) {
    try (Module module = Models.load(name)) {
      return module.forward(Models.inputs(name));
    }
  }
}
