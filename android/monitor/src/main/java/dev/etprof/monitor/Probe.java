package dev.etprof.monitor;

import dev.etprof.internal.TrailerKeys;
import java.nio.ByteBuffer;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;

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

  /** What produces a reply of a language model. */
  public interface ReplyWork {
    /** Generates the reply, and reports on it to {@code reply} from the runner's callback. */
    void run(Generation reply);
  }

  private static final AtomicInteger PROBES_MADE = new AtomicInteger();

  final Origin origin;
  final JavaRecorder recorder;

  /** The probe that this one was made from by {@link #tagged}, or this one. */
  final Probe untagged;

  /** Where its runs start to look for a slot in the journal. Probes spread over the slots. */
  final int slot =
      (PROBES_MADE.getAndIncrement() & Integer.MAX_VALUE) % (TrailerKeys.JOURNAL_SLOTS - 1) + 1;

  /** The generations that are under way, of this probe and of those with other tags. */
  final Queue<Generation> replies;

  /** Runs since the load. Threads that race while the monitor is off may miss one. */
  long runs;

  /** The tag of this probe's runs, or null to use the calling thread's tag. */
  private final String tag;

  Probe(JavaRecorder recorder, Origin origin) {
    this.recorder = recorder;
    this.origin = origin;
    untagged = this;
    replies = new ConcurrentLinkedQueue<>();
    tag = null;
  }

  private Probe(Probe other, String tag) {
    recorder = other.recorder;
    origin = other.origin;
    untagged = other.untagged;
    replies = other.replies;
    this.tag = tag;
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

  /**
   * Returns a probe of the same method whose runs all carry this tag, whatever thread they are on
   * and whatever {@link Monitor#setTag} was given there. It is cheap to make, and may be kept.
   *
   * @param runTag null or empty for none; cut at 128 bytes of UTF-8
   */
  public Probe tagged(String runTag) {
    return new Probe(this, Caller.asTag(runTag));
  }

  /** Times a load of the model. The next run then counts as its first. */
  public <T> T load(Work<T> work) {
    Recording recording = recorder.active;
    long token = recording == null ? 0 : recording.beginLoad(origin);
    boolean failed = true;
    try {
      T result = work.run();
      failed = false;
      return result;
    } finally {
      untagged.runs = failed ? untagged.runs : 0;
      if (token != 0) {
        recorder.addLoad(origin, token, failed);
      }
    }
  }

  /**
   * Times one run. One that throws counts as failed. One that throws a CancellationException or an
   * InterruptedException counts as cancelled, and has no time.
   */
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
    long token = start(shape, shapes);
    T result;
    try {
      result = work.run();
    } catch (Throwable error) {
      end(tag, token, shape, shapes, Outcome.of(error));
      throw error;
    }
    end(tag, token, shape, shapes, Outcome.SUCCEEDED);
    return result;
  }

  /**
   * Begins a run, in the form that allocates nothing. Give the result to {@link #stop} or {@link
   * #fail}, once, on the same thread, whatever is thrown: a run that is never ended is reported as
   * having died with the process. The result is 0 while the monitor is off, so that the shapes need
   * not be looked up.
   */
  public long start() {
    return start(null, null);
  }

  /** As {@link #start()}, with the shape that is reported if the run kills the process. */
  public long start(long[] shape) {
    return start(shape, null);
  }

  /** As {@link #start()}, with the shapes that are reported if the run kills the process. */
  public long start(long[][] shapes) {
    return start(null, shapes);
  }

  private long start(long[] shape, long[][] shapes) {
    Recording recording = recorder.active;
    return recording == null
        ? 0
        : recording.begin(this, tag, shape, shapes, TrailerKeys.JOURNAL_STATE_RUN, true);
  }

  /** Ends a run that succeeded. */
  public void stop(long start) {
    end(tag, start, null, null, Outcome.SUCCEEDED);
  }

  /** Ends a run that succeeded, with the shape of its input. The array may be used again. */
  public void stop(long start, long[] shape) {
    end(tag, start, shape, null, Outcome.SUCCEEDED);
  }

  /** Ends a run that succeeded, with the shapes of its inputs. The arrays may be used again. */
  public void stop(long start, long[][] shapes) {
    end(tag, start, null, shapes, Outcome.SUCCEEDED);
  }

  /** Ends a run that failed. */
  public void fail(long start) {
    end(tag, start, null, null, Outcome.FAILED);
  }

  /** Ends a run that failed, with the shape of its input. */
  public void fail(long start, long[] shape) {
    end(tag, start, shape, null, Outcome.FAILED);
  }

  /** Ends a run that failed, with the shapes of its inputs. */
  public void fail(long start, long[][] shapes) {
    end(tag, start, null, shapes, Outcome.FAILED);
  }

  /**
   * Begins a run that may end on another thread, as suspending code or a callback does.
   *
   * @param shapes one for each input, or null for an input that is no tensor. They may be left out
   */
  public PendingRun begin(long[]... shapes) {
    return new PendingRun(this, tagNow(), shapes == null || shapes.length == 0 ? null : shapes);
  }

  /** Times one reply of a language model. What the work throws fails or cancels the reply. */
  public void generate(ReplyWork work) {
    Generation reply = generation();
    try {
      work.run(reply);
    } catch (Throwable error) {
      reply.end(error);
      throw error;
    }
    reply.close();
  }

  /** Begins one reply of a language model. End or close it when the reply is over. */
  public Generation generation() {
    return new Generation(this, tagNow());
  }

  /** Cancels the replies that are under way, with any tag. Call it before {@code llm.stop()}. */
  public void cancelReplies() {
    for (Generation reply : replies) {
      reply.cancel();
    }
  }

  /** Ends a run. {@code runTag} is null to use the calling thread's tag. */
  void end(String runTag, long token, long[] shape, long[][] shapes, Outcome outcome) {
    if (token == 0 || !recorder.addRun(this, runTag, token, shape, shapes, outcome)) {
      untagged.runs++;
    }
  }

  private String tagNow() {
    return tag == null ? Caller.current().tag : tag;
  }
}
