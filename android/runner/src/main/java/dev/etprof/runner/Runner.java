package dev.etprof.runner;

import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.pytorch.executorch.ETDump;
import org.pytorch.executorch.ExecuTorchRuntime;
import org.pytorch.executorch.ProfilingOptions;

/**
 * Runs one of the harness's jobs: load, a first run whose outputs are kept, warm-up, timed runs
 * with profiling off, then profiled runs. The models of a job take turns at the timed runs, and
 * each gets a trace of its own. The host's JVM and the test app both call it.
 *
 * <p>The job and the result are private to one version of the harness.
 */
public final class Runner {
  private static final long CAPTURE_BYTES = 256L << 20;

  /** Short enough that both models meet the same clock speed, heat and neighbours. */
  private static final long TURN_NANOS = 1_000_000;

  private final Job job;
  private final Result result;
  private final List<Subject> subjects = new ArrayList<>();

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
    new Runner(new Job(jobFile), new Result(outputFolder)).run();
  }

  private void run() throws IOException {
    result.put("token", job.text("token"));
    try {
      measure();
    } catch (RuntimeException | LinkageError | OutOfMemoryError failure) {
      String message = failure.getMessage();
      boolean explained = message != null && failure instanceof RuntimeException;
      result.put("error", explained ? message : failure.toString());
    } finally {
      for (Subject subject : subjects) {
        subject.destroy();
      }
    }
    result.finish();
  }

  private void measure() throws IOException {
    ExecuTorchRuntime.getRuntime(); // loading the native library is not a model's cost
    for (String key : job.list("subject")) {
      Subject subject = new Subject(job, result, key);
      subjects.add(subject);
      subject.loadAndWarmUp();
    }
    timeInTurns();
    for (Subject subject : subjects) {
      profile(subject);
    }
  }

  private void timeInTurns() throws IOException {
    List<Phase> phases = new ArrayList<>();
    for (int i = 0; i < subjects.size(); i++) {
      phases.add(job.phase("timed"));
    }
    while (!Phase.areOver(phases)) {
      for (int i = 0; i < phases.size(); i++) {
        takeTurn(subjects.get(i), phases.get(i));
      }
    }
    for (int i = 0; i < phases.size(); i++) {
      result.putTimes(subjects.get(i).key(), phases.get(i).times());
    }
  }

  private void takeTurn(Subject subject, Phase phase) {
    if (subjects.size() > 1 || phase.isEmpty()) {
      subject.rehearse(); // takes the caches back from the other model, or from our own set-up
    }
    for (long spent = 0; spent < TURN_NANOS && !phase.isOver(); ) {
      long nanos = subject.timeOneRun();
      phase.add(nanos);
      spent += nanos;
    }
  }

  private void profile(Subject subject) {
    ProfilingOptions options = ProfilingOptions.builder().captureBytes(CAPTURE_BYTES).build();
    try {
      // The first profiled run sizes the recorder's buffers. Enabling again discards it.
      require(ETDump.enableProfiling(options));
      subject.rehearse();
      require(ETDump.enableProfiling(options));
      for (Phase phase = job.phase("profiled"); !phase.isOver(); ) {
        phase.add(subject.timeOneRun());
      }
      require(ETDump.writeETDump(result.traceFile(subject.key()).getPath()));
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
}
