package org.pytorch.executorch;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;
import static org.pytorch.executorch.Checks.assertFails;
import static org.pytorch.executorch.Checks.assertMentions;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Modules on several threads, the process's thread pool, and the end of a module's life. */
@ExtendWith(Checks.NoCapture.class)
class ThreadsTest {
  private static Module load(String name, int threads) {
    return Module.load(Models.path(name + ".pte"), Module.LOAD_MODE_FILE, threads);
  }

  @RepeatedTest(5)
  void destroyDuringRunsGivesRightAnswersOrIllegalState() throws Exception {
    Module module = Models.load("encoder_xnnpack");
    EValue[] inputs = Models.inputs("encoder_xnnpack");
    List<Tensor> answers = Models.answers("encoder_xnnpack");
    Semaphore runs = new Semaphore(0);
    Runnable runner =
        () ->
            assertThrows(
                IllegalStateException.class,
                () -> {
                  while (true) {
                    Models.assertAnswers(answers, module.forward(inputs));
                    runs.release();
                  }
                });
    Runnable destroyer =
        () -> {
          runs.acquireUninterruptibly(12);
          runs.release(12); // for the other destroyer
          module.destroy();
        };
    Checks.together(List.of(runner, runner, runner, runner, destroyer, destroyer));
  }

  @Test
  void afterDestroyOnlyDestroyMayBeCalled() {
    Module module = Models.load("add");
    module.destroy();
    module.destroy();
    module.close();
    List<Executable> calls =
        List.of(
            () -> module.forward(Models.inputs("add")),
            () -> module.forwardInto(Models.inputs("add"), new Tensor[1]),
            () -> module.loadMethod("forward"),
            () -> module.getMethodMetadata("forward"),
            module::getMethods,
            module::getNumThreads,
            module::readLogBuffer,
            module::etdump);
    for (Executable call : calls) {
      assertFails(IllegalStateException.class, call, "destroyed");
    }
  }

  @Test
  void modulesRunSideBySideWhileOthersLoadWithOtherThreadCounts() throws Exception {
    List<Runnable> tasks = new ArrayList<>();
    for (String name : List.of("encoder_xnnpack", "layers_xnnpack", "mixed_xnnpack")) {
      int threads = tasks.size() + 1;
      tasks.add(
          () -> {
            for (int i = 0; i < 8; i++) {
              try (Module module = load(name, threads)) {
                Models.assertWorks(name, module);
                Models.assertWorks(name, module);
              }
            }
          });
    }
    Checks.together(tasks);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2, 3})
  void theThreadCountIsUsedAndRecorded(int asked) {
    ETDump.enableProfiling();
    try (Module module = load("convnet_xnnpack", asked)) {
      Models.assertWorks("convnet_xnnpack", module);
      int used = module.getNumThreads();
      assertTrue(asked == 0 ? used >= 1 : used == asked);
      assertEquals(List.of("" + used), Checks.trace().values("threads"));
    }
  }

  @Test
  void thePoolKeepsItsSizeWhileAModuleIsLoaded() {
    try (Module first = load("mixed_xnnpack", 2)) {
      ETDump.enableProfiling();
      try (Module second = load("layers_xnnpack", 3)) {
        assertEquals(2, second.getNumThreads());
        assertEquals(List.of("2"), Checks.trace().values("threads"));
        assertMentions(String.join("\n", second.readLogBuffer()), "Using 2 threads, not 3");
        Models.assertWorks("layers_xnnpack", second);
      }
      Models.assertWorks("mixed_xnnpack", first);
    }
  }

  @Test
  void aModuleThatIsNeverDestroyedIsFreedAfterCollection() {
    assertEquals(2, load("mixed_xnnpack", 2).getNumThreads());
    awaitNoModule();
  }

  @Test
  void collectionNeverFreesAModuleInMidRun() throws Exception {
    EValue[] inputs = Models.inputs("encoder_cpu");
    List<Tensor> answers = Models.answers("encoder_cpu");
    FutureTask<Void> runs =
        new FutureTask<>(
            () -> {
              for (int i = 0; i < 20; i++) {
                Models.assertAnswers(answers, load("encoder_cpu", 2).forward(inputs));
              }
            },
            null);
    Checks.startDaemon(runs);
    while (!runs.isDone()) {
      System.gc();
      Thread.sleep(2);
    }
    runs.get();
    awaitNoModule();
  }

  /** The pool shrinks to one thread only once every native model is freed. */
  private static void awaitNoModule() {
    for (int attempt = 0; attempt < 200; attempt++) {
      System.gc();
      try (Module probe = load("add", 1)) {
        if (probe.getNumThreads() == 1) {
          return;
        }
      }
      LockSupport.parkNanos(20_000_000);
    }
    fail("a collected module was not freed");
  }
}
