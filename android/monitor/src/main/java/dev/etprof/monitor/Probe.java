package dev.etprof.monitor;

import java.nio.ByteBuffer;

/**
 * Times the runs of one method of one model. Make it beside the module, and keep it as long.
 *
 * <pre>{@code
 * Probe probe = Probe.of(modelPath, "forward");
 * EValue[] out = probe.measure(() -> module.forward(in));
 * }</pre>
 *
 * <p>Any thread may use it. It never changes what the work returns or throws, and adds no exception
 * of its own. While the {@link Monitor} is off it only counts the runs, to know the first.
 */
public final class Probe {
  /**
   * What is timed.
   *
   * @param <T> what it returns
   */
  public interface Work<T> {
    /** Does the work. */
    T run();
  }

  final Origin origin;
  private final JavaRecorder recorder;

  /** Runs since the load. Threads that race while the monitor is off may miss one. */
  long runs;

  Probe(JavaRecorder recorder, Origin origin) {
    this.recorder = recorder;
    this.origin = origin;
  }

  /**
   * Reads up to 256 KiB of the model's file, for its fingerprint. If it cannot, it logs why, and
   * the traces have no fingerprint. They hold the file's name, never its folders.
   */
  public static Probe of(String modelPath, String method) {
    return new Probe(Monitor.RECORDER, Origin.ofFile(modelPath, method));
  }

  /** For a model that is in memory: the buffer's remaining bytes, which it leaves as they are. */
  public static Probe of(String name, ByteBuffer model, String method) {
    return new Probe(Monitor.RECORDER, Origin.ofBuffer(name, model, method));
  }

  /** Times a load of the model. The next run then counts as its first. */
  public <T> T load(Work<T> work) {
    long start = start();
    boolean failed = true;
    try {
      T result = work.run();
      failed = false;
      return result;
    } finally {
      runs = failed ? runs : 0;
      if (start != 0) {
        recorder.addLoad(origin, start, failed);
      }
    }
  }

  /** Times one run. One that throws is kept as failed. */
  public <T> T measure(Work<T> work) {
    return measure(null, null, work);
  }

  /** Times one run, and notes the shape of its input. */
  public <T> T measure(long[] shape, Work<T> work) {
    return measure(shape, null, work);
  }

  /** Times one run, and notes the shapes of its inputs: null for one that is no tensor. */
  public <T> T measure(long[][] shapes, Work<T> work) {
    return measure(null, shapes, work);
  }

  private <T> T measure(long[] shape, long[][] shapes, Work<T> work) {
    long start = start();
    boolean failed = true;
    try {
      T result = work.run();
      failed = false;
      return result;
    } finally {
      end(start, shape, shapes, failed);
    }
  }

  /**
   * Begins a run, in the form that allocates nothing. Give the result to {@link #stop} or {@link
   * #fail}, once. It is 0 if this run is not timed, so that the shapes need not be looked up.
   */
  public long start() {
    Recording recording = recorder.active;
    return recording == null ? 0 : recording.begin(origin);
  }

  /** Ends a run that succeeded. */
  public void stop(long start) {
    end(start, null, null, false);
  }

  /** Ends a run that succeeded, with the shape of its input. The array may be used again. */
  public void stop(long start, long[] shape) {
    end(start, shape, null, false);
  }

  /** Ends a run that succeeded, with the shapes of its inputs. The arrays may be used again. */
  public void stop(long start, long[][] shapes) {
    end(start, null, shapes, false);
  }

  /** Ends a run that failed. */
  public void fail(long start) {
    end(start, null, null, true);
  }

  /** Ends a run that failed, with the shape of its input. */
  public void fail(long start, long[] shape) {
    end(start, shape, null, true);
  }

  /** Ends a run that failed, with the shapes of its inputs. */
  public void fail(long start, long[][] shapes) {
    end(start, null, shapes, true);
  }

  /** Begins one reply of a language model. Close it when the reply ends. */
  public Generation generation() {
    return new Generation(recorder, origin, start());
  }

  private void end(long start, long[] shape, long[][] shapes, boolean failed) {
    if (start == 0 || !recorder.addRun(this, start, shape, shapes, failed)) {
      runs++;
    }
  }
}
