package dev.etprof.runner;

import java.io.File;
import java.io.IOException;
import java.util.Arrays;
import org.pytorch.executorch.ETDump;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.ExecuTorchRuntime;
import org.pytorch.executorch.LoadOptions;
import org.pytorch.executorch.Module;
import org.pytorch.executorch.ProfilingOptions;

/**
 * Runs one of the harness's jobs: load, a first run whose outputs are kept, warm-up, timed runs
 * with profiling off, then profiled runs. The host's JVM and the test app both call it.
 *
 * <p>The job and the result are private to one version of the harness.
 */
public final class Runner {
  private static final long CAPTURE_BYTES = 256L << 20;

  /** Beside a run this long, setting up the recorder does not show. */
  private static final long SLOW_RUN_NANOS = 100_000_000;

  private final Job job;
  private final Result result;
  private Module module;
  private String method;
  private EValue[] inputs;

  private Runner(Job job, Result result) {
    this.job = job;
    this.result = result;
  }

  /** Takes the job file and the output folder. */
  public static void main(String[] arguments) throws IOException {
    run(new File(arguments[0]), new File(arguments[1]));
  }

  /**
   * Runs a job and writes its result into a folder, which is created if need be. {@code
   * result.properties} is written last. A model that fails is reported there, not thrown.
   *
   * @throws IOException if the job cannot be read or the result cannot be written
   */
  public static void run(File jobFile, File outputFolder) throws IOException {
    Job job = new Job(jobFile);
    Result result = new Result(outputFolder);
    result.put("token", job.text("token"));
    try {
      new Runner(job, result).measure();
    } catch (RuntimeException | LinkageError | OutOfMemoryError failure) {
      String message = failure.getMessage();
      boolean explained = message != null && failure instanceof RuntimeException;
      result.put("error", explained ? message : failure.toString());
    }
    result.finish();
  }

  private void measure() throws IOException {
    method = job.text("method");
    inputs = job.inputs();
    LoadOptions options =
        LoadOptions.builder()
            .dataFiles(job.list("data"))
            .numThreads((int) job.number("threads"))
            .build();
    ExecuTorchRuntime.getRuntime(); // loading the native library is not the model's cost
    final long start = System.nanoTime();
    module = Module.load(job.text("model"), options);
    try {
      module.loadMethod(method);
      result.put("load_ns", System.nanoTime() - start);
      result.put("threads", module.getNumThreads());
      warmUp(runFirst());
      long[] times = repeat("timed");
      result.putTimes(times);
      profile(times[0] < SLOW_RUN_NANOS);
    } finally {
      module.destroy();
    }
  }

  /** Only the first run of a model with state has an answer that the harness can know. */
  private long runFirst() throws IOException {
    long start = System.nanoTime();
    EValue[] outputs = module.execute(method, inputs);
    long nanos = System.nanoTime() - start;
    result.put("first_run_ns", nanos);
    if (job.number("keep_outputs") != 0) {
      result.putOutputs(outputs);
    }
    return nanos;
  }

  private void warmUp(long firstRunNanos) {
    WarmUp warmUp = new WarmUp(job.number("warm_up.min_ns"), job.number("warm_up.max_ns"));
    warmUp.add(firstRunNanos);
    while (!warmUp.isOver()) {
      warmUp.add(timeOneRun());
    }
    result.put("warm_up.runs", warmUp.runs());
    result.put("warm_up.settled", warmUp.hasSettled());
  }

  private void profile(boolean rehearse) {
    ProfilingOptions options = ProfilingOptions.builder().captureBytes(CAPTURE_BYTES).build();
    try {
      if (rehearse) {
        // The first profiled run sizes the recorder's buffers. Enabling again discards it.
        require(ETDump.enableProfiling(options));
        timeOneRun();
      }
      require(ETDump.enableProfiling(options));
      repeat("profiled");
      ETDump.disableProfiling();
      require(ETDump.writeETDump(result.traceFile().getPath()));
    } finally {
      ETDump.disableProfiling();
      ETDump.clear();
    }
  }

  private static void require(boolean succeeded) {
    if (!succeeded) {
      throw new IllegalStateException("Profiling failed: " + ETDump.status().getLastError());
    }
  }

  /** Makes the phase's most runs, or as few as its least if they use up its time. */
  private long[] repeat(String phase) {
    long least = job.number(phase + ".min_runs");
    long nanosLeft = job.number(phase + ".max_ns");
    long[] times = new long[(int) job.number(phase + ".max_runs")];
    int count = 0;
    while (count < times.length && (count < least || nanosLeft > 0)) {
      times[count] = timeOneRun();
      nanosLeft -= times[count++];
    }
    return Arrays.copyOf(times, count);
  }

  private long timeOneRun() {
    long start = System.nanoTime();
    module.execute(method, inputs);
    return System.nanoTime() - start;
  }
}
