package org.pytorch.executorch;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.params.provider.Arguments.arguments;
import static org.pytorch.executorch.Checks.assertError;
import static org.pytorch.executorch.Checks.assertMentions;
import static org.pytorch.executorch.Checks.assertRefused;

import java.util.Arrays;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** A bad call is an exception that explains itself, and the next good call is right. */
@ExtendWith(Checks.NoCapture.class)
class BadInputTest {
  static Stream<Arguments> badCalls() {
    EValue good = Models.ones(2, 2);
    long[] rank17 = new long[17];
    Arrays.fill(rank17, 1);
    return Stream.of(
        call("add", "input 0|float32"),
        call("add", "input 1|float32", good),
        call("add", "input 2|2 input", good, good, good),
        call("add", "input 1|[2, 2]|[4]", good, Models.ones(4)),
        call("add", "input 0|[2, 2]|[1, 2]", Models.ones(1, 2), good),
        call("add", "input 0|[2, 2]|[1000, 1000]", Models.ones(1000, 1000), good),
        call("add", "input 0|[2, 2]|[0, 4294967298]", Models.ones(0, (1L << 32) + 2), good),
        call("add", "input 0|[2, 2]|[1, 1, 1", Models.ones(rank17), good),
        call("add", "input 1|[2, 2]|7", good, EValue.from(7L)),
        call("add", "input 1|[2, 2]|None", good, EValue.optionalNone()),
        call("add", "input 1|[2, 2]|text", good, EValue.from("text")),
        call("lookup", "input 0|int64|float32", Models.ones(1, 3)),
        call("lookup", "lookup.pte|16", Models.indices(16)),
        call("lookup", "lookup.pte|-1", Models.indices(-1)),
        call("dynamic", "input 0|[32, 8]|[33, 8]", Models.ones(33, 8)),
        call("dynamic", "input 0|[32, 8]|[2, 16]", Models.ones(2, 16)),
        // A .pte does not say which sizes are the dynamic ones, so only the kernel can object.
        call("dynamic", "dynamic.pte|a.size(1) = 4", Models.ones(4, 4)),
        call("layers_xnnpack", "[1, 3, 64, 64]|[4, 3, 32, 32]", Models.ones(4, 3, 32, 32)));
  }

  private static Arguments call(String model, String words, EValue... inputs) {
    return arguments(model, words, inputs);
  }

  @ParameterizedTest(name = "{0}: {1}")
  @MethodSource("badCalls")
  void isExplainedAndHarmless(String model, String words, EValue[] inputs) {
    try (Module module = Models.load(model)) {
      for (boolean profiling : new boolean[] {false, true}) {
        if (profiling) {
          ETDump.enableProfiling();
        }
        Models.assertWorks(model, module);
        assertError(() -> module.forward(inputs), (Object[]) words.split("\\|"));
        Models.assertWorks(model, module);
      }
      assertTrue(Checks.trace().inferences() >= 2);
    }
  }

  @Test
  void nullsAreRefusedInJava() {
    try (Module module = Models.load("add")) {
      assertThrows(NullPointerException.class, () -> module.forward((EValue[]) null));
      assertThrows(NullPointerException.class, () -> module.forward(Models.ones(2, 2), null));
      assertThrows(NullPointerException.class, () -> module.forwardInto(new EValue[0], null));
      Models.assertWorks("add", module);
    }
  }

  @Test
  void aFailureCarriesItsCodeAndExecuTorchsReason() {
    try (Module module = Models.load("lookup")) {
      var failure = assertError(() -> module.forward(Models.indices(4242)), "4242");
      assertTrue(failure.getMessage().startsWith("[ExecuTorch Error 0x12] Invalid argument: "));
      assertEquals(ExecutorchRuntimeException.INVALID_ARGUMENT, failure.getErrorCode());
      assertMentions(String.join("\n", module.readLogBuffer()), "4242");
      for (int i = 0; i < 20; i++) {
        assertError(() -> module.forward(Models.indices(99)));
      }
      assertEquals(16, Module.readLogBufferStatic().length);
      assertMentions(failure.getDetailedError(), "4242");

      var made = ExecutorchRuntimeException.makeExecutorchException(0x22, "details");
      assertEquals(ExecutorchRuntimeException.class, made.getClass());
      assertMentions(made.getMessage(), "0x22] Access failed: details\n", "99");
      assertTrue(made.getMessage().length() < 2100);
    }
  }

  @Test
  void anAppCanMakeTheExceptionsItself() {
    Throwable cause = new IllegalStateException();
    var failure = new ExecutorchRuntimeException(0x7F, null, cause);
    assertEquals("[ExecuTorch Error 0x7F] Unknown error", failure.getMessage());
    assertSame(cause, failure.getCause());
    assertRefused(
        () -> {
          throw ExecutorchRuntimeException.makeExecutorchException(0x12, null);
        });
  }
}
