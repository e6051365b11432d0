package org.pytorch.executorch;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.etprof.internal.Trace;
import dev.etprof.internal.WithRecordedModel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.function.Executable;

/** Assertions that the tests share. */
final class Checks {
  private Checks() {}

  static void assertMentions(String text, Object... words) {
    for (Object word : words) {
      assertTrue(text.contains(word.toString()), () -> "'" + word + "' is not in: " + text);
    }
  }

  static <T extends Throwable> T assertFails(Class<T> type, Executable call, Object... words) {
    T failure = assertThrows(type, call);
    assertMentions(failure.getMessage(), words);
    return failure;
  }

  static void assertIllegal(Executable call, Object... words) {
    assertFails(IllegalArgumentException.class, call, words);
  }

  static ExecutorchRuntimeException assertError(Executable call, Object... words) {
    return assertFails(ExecutorchRuntimeException.class, call, words);
  }

  /** Expects the error for an invalid argument. */
  static void assertRefused(Executable call, Object... words) {
    var type = ExecutorchRuntimeException.ExecutorchInvalidArgumentException.class;
    assertEquals(0x12, assertFails(type, call, words).getErrorCode());
  }

  /** Runs each task on a thread of its own, and fails if one throws or hangs. */
  static void together(List<Runnable> tasks) throws Exception {
    List<CompletableFuture<Void>> results = new ArrayList<>();
    for (Runnable task : tasks) {
      results.add(CompletableFuture.runAsync(task, Checks::startDaemon));
    }
    for (CompletableFuture<Void> result : results) {
      result.get(5, TimeUnit.MINUTES);
    }
  }

  static void startDaemon(Runnable task) {
    Thread thread = new Thread(task);
    thread.setDaemon(true);
    thread.start();
  }

  static Trace trace() {
    return Trace.of(ETDump.getETDumpData());
  }

  static final class NoCapture implements BeforeEachCallback, AfterEachCallback {
    @Override
    public void beforeEach(ExtensionContext context) {
      afterEach(context);
    }

    @Override
    public void afterEach(ExtensionContext context) {
      WithRecordedModel.forgetCapture();
    }
  }
}
