package dev.etprof.internal;

import java.io.IOException;
import java.util.Map;

/**
 * What times the runs: the C++ recorder, or the monitor's. It holds one capture at a time. Any
 * thread may call any method, and {@link Capture} catches what they throw.
 */
public interface Recorder {
  /** Replaces the capture with a new, empty one that records. */
  void start(Settings settings, Map<String, String> labels);

  /** Returns the labels that this recorder adds to each trace, such as its version. */
  Map<String, String> ownLabels();

  /**
   * Says how many runs of each model a capture with a journal may record, counting those since it
   * was last emptied. At its start it may record none. A model that has used its runs is not timed.
   *
   * @param runs by the model's fingerprint, or by its name if it has none
   */
  void allowRuns(Map<String, Long> runs, long runsOfOthers);

  /** Keeps the runs. One that is under way may still join them. */
  void stop();

  /** Empties the capture, and leaves the switch as it is. */
  void clear();

  /** Returns a new object, with all but the owner filled in. */
  Status status();

  /** Returns the trace so far, or null if there is nothing to tell. */
  byte[] read();

  /** Writes that trace, whole or not at all. */
  void write(String path) throws IOException;

  /**
   * Moves all that the capture holds into a batch, quickly, while recording goes on. Returns null,
   * and moves nothing, if no inference was timed.
   */
  Batch detach();

  /** Marks later runs, in any capture. {@link Phone} explains the numbers. */
  void setPhoneState(int thermalStatus, int batterySaver);

  /** Runs that have left the capture. They stay until they are freed. */
  interface Batch {
    long runsKept();

    long runsDropped();

    /** For a capture with a journal: the runs kept or dropped of each model that was timed. */
    Map<String, Long> runsByModel();

    /** Returns a trace of at most this many runs, which counts the others as dropped. */
    byte[] encode(long maxRuns);

    void free();
  }
}
