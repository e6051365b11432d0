package dev.etprof.runner;

import java.io.IOException;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.LoadOptions;
import org.pytorch.executorch.Module;

/** One model of a job. Its entries in the job and in the result begin with its key. */
final class Subject {
  /** Beside a run this long, cold caches and setting up the recorder do not show. */
  private static final long SLOW_RUN_NANOS = 100_000_000;

  private final Job job;
  private final Result result;
  private final String key;
  private final String method;
  private final EValue[] inputs;
  private Module module;
  private long lastRunNanos;
  private boolean busy;

  Subject(Job job, Result result, String key) throws IOException {
    this.job = job;
    this.result = result;
    this.key = key;
    method = job.text(key + ".method");
    inputs = job.inputs(key);
  }

  String key() {
    return key;
  }

  void loadAndWarmUp() throws IOException {
    busy = true;
    load();
    WarmUp warmUp = new WarmUp(job.number("warm_up.min_ns"), job.number("warm_up.max_ns"));
    warmUp.add(runFirst());
    busy = false;
    while (!warmUp.isOver()) {
      warmUp.add(timeOneRun());
    }
    result.put(key + ".warm_up.runs", warmUp.runs());
    result.put(key + ".warm_up.settled", warmUp.hasSettled());
  }

  long timeOneRun() {
    busy = true;
    long start = System.nanoTime();
    module.execute(method, inputs);
    lastRunNanos = System.nanoTime() - start;
    busy = false;
    return lastRunNanos;
  }

  /** Makes a run that does not count, unless the model is too slow to need one. */
  void rehearse() {
    if (lastRunNanos < SLOW_RUN_NANOS) {
      timeOneRun();
    }
  }

  /** Also tells the harness if it was this model that failed. */
  void destroy() {
    if (busy) {
      result.put("culprit", key);
    }
    if (module != null) {
      module.destroy();
    }
  }

  private void load() {
    LoadOptions options =
        LoadOptions.builder()
            .dataFiles(job.list(key + ".data"))
            .numThreads((int) job.number(key + ".threads"))
            .build();
    long start = System.nanoTime();
    module = Module.load(job.text(key + ".model"), options);
    module.loadMethod(method);
    result.put(key + ".load_ns", System.nanoTime() - start);
    result.put(key + ".threads", module.getNumThreads());
  }

  /** Only the first run of a model with state has an answer that the harness can know. */
  private long runFirst() throws IOException {
    long start = System.nanoTime();
    EValue[] outputs = module.execute(method, inputs);
    lastRunNanos = System.nanoTime() - start;
    result.put(key + ".first_run_ns", lastRunNanos);
    if (job.number("keep_outputs") != 0) {
      result.putOutputs(key, outputs);
    }
    return lastRunNanos;
  }
}
