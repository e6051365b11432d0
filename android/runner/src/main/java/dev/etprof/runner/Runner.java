package dev.etprof.runner;

import java.io.BufferedReader;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Timer;
import java.util.TimerTask;
import org.pytorch.executorch.ETDump;
import org.pytorch.executorch.ExecuTorchRuntime;
import org.pytorch.executorch.LoadOptions;
import org.pytorch.executorch.Module;
import org.pytorch.executorch.ProfilingOptions;

/**
 * Takes the steps of one of the harness's jobs, which {@code _measure/steps.py} defines. The host's
 * JVM and the test app both call it, and {@code cpp/job} takes the same steps natively.
 *
 * <p>The job and the replies are private to one version of the harness.
 */
public final class Runner {
  /** The runner ends itself this long after the time-out, in case the harness is gone. */
  private static final long GRACE_SECONDS = 5;

  private final Timer watchdog = new Timer(true);
  private final Map<String, Module> models = new HashMap<>();
  private final Map<String, Invocation> invocations = new HashMap<>();
  private final Map<String, Feeder> feeders = new HashMap<>();

  private Runner() {}

  /** Takes the job file and the output folder. */
  public static void main(String[] arguments) throws IOException {
    run(new File(arguments[0]), new File(arguments[1]));
  }

  /**
   * Runs a job and writes its replies into a folder, which is created if need be. The file {@code
   * replies} is written last. A step that fails is reported there, not thrown, and ends the job.
   *
   * @throws IOException if the job cannot be read or the replies cannot be written
   */
  public static void run(File jobFile, File outputFolder) throws IOException {
    if (!outputFolder.isDirectory() && !outputFolder.mkdirs()) {
      throw new IOException("Cannot create " + outputFolder);
    }
    Runner runner = new Runner();
    StringBuilder replies = new StringBuilder();
    try (BufferedReader job =
        new BufferedReader(
            new InputStreamReader(new FileInputStream(jobFile), StandardCharsets.US_ASCII))) {
      int place = 0;
      boolean going = true;
      for (String line = job.readLine(); going && line != null; line = job.readLine()) {
        Reply reply = new Reply(outputFolder, place++);
        going = runner.take(new Step(line), reply);
        replies.append(reply.line()).append('\n');
      }
    } finally {
      runner.watchdog.cancel();
      for (Module module : runner.models.values()) {
        module.destroy();
      }
    }
    replies.append("finished\n");
    Reply.write(
        new File(outputFolder, "replies"), replies.toString().getBytes(StandardCharsets.US_ASCII));
  }

  /** Returns false if the step failed, which its reply then says. */
  private boolean take(Step step, Reply reply) throws IOException {
    try {
      dispatch(step, reply);
      return true;
    } catch (RuntimeException | IOException | LinkageError | OutOfMemoryError failure) {
      String message = failure.getMessage();
      boolean explained = message != null && failure instanceof Exception;
      reply.put("error", explained ? message : failure.toString());
    }
    for (Map.Entry<String, Invocation> entry : invocations.entrySet()) {
      if (entry.getValue().running) {
        reply.put("culprit", entry.getKey());
      }
    }
    return false;
  }

  private void dispatch(Step step, Reply reply) throws IOException {
    switch (step.kind) {
      case "begin":
        haltAfter(step.number("timeout_s") + GRACE_SECONDS);
        reply.put("token", step.text("token"));
        break;
      case "pin":
        Linux.pin(step.list("cores"));
        break;
      case "start":
        start(step, reply);
        break;
      case "status":
        reply.put("text", Linux.readStatus(step.text("path"), step.number("reset_peak") != 0));
        break;
      case "load":
        load(step, reply);
        break;
      case "unload":
        models.remove(step.text("model")).destroy();
        break;
      case "invocation":
        invocations.put(step.text("name"), new Invocation(step, models));
        break;
      case "run":
        reply.put("ns", invocation(step).timeOneRun());
        break;
      case "outputs":
        invocation(step).putOutputs(reply);
        break;
      case "rehearse":
        Phase.rehearse(invocation(step));
        break;
      case "warmup":
        warmUp(step, reply);
        break;
      case "time":
        time(step, reply);
        break;
      case "feeder":
        Invocation encoder = invocations.get(step.text("encoder"));
        feeders.put(step.text("name"), new Feeder(step, models, encoder));
        break;
      case "generate":
        Generation.run(feeder(step, "prefill"), feeder(step, "decode"), step, reply);
        break;
      case "score":
        Scoring.run(feeder(step, "feeder"), feeder(step, "reference"), step, reply);
        break;
      case "record":
        long bytes = step.number("capture_bytes");
        require(ETDump.enableProfiling(ProfilingOptions.builder().captureBytes(bytes).build()));
        break;
      case "trace":
        ETDump.disableProfiling();
        require(ETDump.writeETDump(reply.file("etdump").getPath()));
        ETDump.clear();
        break;
      default:
        throw Step.mismatch("There is no step " + step.kind);
    }
  }

  private Invocation invocation(Step step) {
    return invocations.get(step.text("invocation"));
  }

  private Feeder feeder(Step step, String field) {
    return feeders.get(step.text(field));
  }

  private void haltAfter(long seconds) {
    TimerTask halt =
        new TimerTask() {
          @Override
          public void run() {
            Runtime.getRuntime().halt(2);
          }
        };
    watchdog.schedule(halt, seconds * 1000);
  }

  private static void start(Step step, Reply reply) throws IOException {
    long began = System.nanoTime();
    ExecuTorchRuntime.getRuntime();
    for (String path : step.list("libraries")) {
      try {
        System.load(path);
      } catch (UnsatisfiedLinkError e) {
        String reason = String.valueOf(e.getMessage());
        throw new IOException("Cannot load the library " + path + ": " + reason, e);
      }
    }
    reply.put("ns", System.nanoTime() - began);
    for (String label : step.list("labels")) {
      String[] parts = label.split("=", 2);
      ETDump.setLabel(parts[0], parts[1]);
    }
  }

  private void load(Step step, Reply reply) throws IOException {
    int threads = (int) step.number("threads");
    LoadOptions options =
        LoadOptions.builder()
            .dataFiles(step.list("data"))
            .numThreads(threads)
            .tensorOrder(LoadOptions.TensorOrder.ROW_MAJOR)
            .build();
    long began = System.nanoTime();
    Module module = Module.load(step.text("path"), options);
    models.put(step.text("model"), module);
    for (String method : step.list("methods")) {
      module.loadMethod(method);
    }
    reply.put("ns", System.nanoTime() - began);
    reply.put("threads", module.getNumThreads());
  }

  private void warmUp(Step step, Reply reply) throws IOException {
    WarmUp made = WarmUp.run(invocation(step), step.number("min_ns"), step.number("max_ns"));
    reply.put("runs", made.runs);
    reply.put("settled", made.settled ? 1 : 0);
  }

  private void time(Step step, Reply reply) throws IOException {
    List<Timed> timed = new ArrayList<>();
    for (String name : step.list("invocations")) {
      timed.add(invocations.get(name));
    }
    Phase phase =
        new Phase(
            (int) step.number("min_runs"), (int) step.number("max_runs"), step.number("max_ns"));
    long[][] times = phase.timeInTurns(timed, step.number("rehearsed") != 0);
    for (int i = 0; i < times.length; i++) {
      reply.writeTimes(i, times[i]);
    }
  }

  private static void require(boolean succeeded) {
    if (!succeeded) {
      throw new IllegalStateException(ETDump.status().getLastError());
    }
  }
}
