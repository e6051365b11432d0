package org.pytorch.executorch;

import dev.etprof.internal.Capture;
import dev.etprof.internal.Ids;
import dev.etprof.internal.Recorder;
import dev.etprof.internal.Settings;
import dev.etprof.internal.Status;
import java.util.Map;
import java.util.TreeMap;

/**
 * <b>Not API.</b> The C++ recorder, as the capture core sees it. Apps use {@link ETDump}. Until
 * the native library is loaded, the capture is empty.
 *
 * @hidden
 */
public final class NativeRecorder implements Recorder {
  /** The process's capture. */
  public static final Capture CAPTURE =
      new Capture(new NativeRecorder(), "ETDump.disableProfiling() and ETDump.clear()");

  private static volatile boolean isStarted;

  private int thermalStatus = -1;
  private int batterySaver = -1;

  private NativeRecorder() {}

  @Override
  public void start(Settings settings, Map<String, String> labels) {
    NativeLibrary.load();
    sendPhoneState();
    NativeBindings.enable(
        settings.operators,
        settings.shapes,
        settings.captureBytes,
        settings.sampleRate,
        settings.maxRuns,
        settings.maxBytes,
        settings.durationNanos,
        settings.slowerThanNanos,
        settings.journal == null ? "" : settings.journal.file.getPath(),
        Ids.PROCESS,
        settings.models.toArray(new String[0]),
        labels.keySet().toArray(new String[0]),
        labels.values().toArray(new String[0]));
    isStarted = true;
  }

  @Override
  public Map<String, String> ownLabels() {
    NativeLibrary.load();
    String[] versions = NativeBindings.versions();
    Map<String, String> labels = new TreeMap<>();
    labels.put("library_version", versions[0]);
    labels.put("executorch_version", versions[1]);
    return labels;
  }

  @Override
  public void allowRuns(Map<String, Long> runs, long runsOfOthers) {
    String[] models = runs.keySet().toArray(new String[0]);
    long[] counts = new long[models.length];
    for (int i = 0; i < counts.length; i++) {
      counts[i] = runs.get(models[i]);
    }
    NativeBindings.allowRuns(models, counts, runsOfOthers);
  }

  /** Asks native code only between a start and a stop, since a limit may end recording early. */
  static boolean isRecording() {
    return isStarted && NativeBindings.isEnabled();
  }

  @Override
  public void stop() {
    isStarted = false;
    if (NativeLibrary.isLoaded()) {
      NativeBindings.disable();
    }
  }

  @Override
  public void clear() {
    if (NativeLibrary.isLoaded()) {
      NativeBindings.clear();
    }
  }

  @Override
  public Status status() {
    Status status = new Status();
    if (NativeLibrary.isLoaded()) {
      long[] numbers = new long[NativeBindings.STATUS_SIZE];
      String error = NativeBindings.status(numbers);
      status.lastError = error.isEmpty() ? null : error;
      status.enabled = numbers[NativeBindings.STATUS_ENABLED] != 0;
      status.captureNumber = numbers[NativeBindings.STATUS_CAPTURE_NUMBER];
      status.limitReached = limitName(numbers[NativeBindings.STATUS_LIMIT]);
      status.runsRecorded = numbers[NativeBindings.STATUS_RUNS_RECORDED];
      status.runsKept = numbers[NativeBindings.STATUS_RUNS_KEPT];
      status.runsDropped = numbers[NativeBindings.STATUS_RUNS_DROPPED];
      status.loadsKept = numbers[NativeBindings.STATUS_LOADS_KEPT];
      status.bytes = numbers[NativeBindings.STATUS_BYTES];
    }
    return status;
  }

  @Override
  public byte[] read() {
    return NativeLibrary.isLoaded() ? NativeBindings.serialize() : null;
  }

  @Override
  public void write(String path) {
    if (!NativeLibrary.isLoaded()) {
      throw new IllegalStateException(
          "Cannot write " + path + ": nothing was captured. Call enableProfiling first.");
    }
    NativeBindings.write(path);
  }

  @Override
  public Batch detach() {
    if (!NativeLibrary.isLoaded()) {
      return null;
    }
    NativeBatch batch = new NativeBatch(); // Allocated first, so that detached runs cannot leak.
    batch.handle = NativeBindings.detach(batch.numbers);
    return batch.handle == 0 ? null : batch;
  }

  @Override
  public synchronized void setPhoneState(int newThermalStatus, int newBatterySaver) {
    thermalStatus = newThermalStatus;
    batterySaver = newBatterySaver;
    if (NativeLibrary.isLoaded()) {
      sendPhoneState();
    }
  }

  private synchronized void sendPhoneState() {
    NativeBindings.setPhoneState(thermalStatus, batterySaver);
  }

  /** Loads the native library if it can. Without it no model runs, so there is nothing to mark. */
  static boolean canMarkRuns() {
    try {
      NativeLibrary.load();
      return true;
    } catch (LinkageError e) {
      return false;
    }
  }

  private static String limitName(long limit) {
    switch ((int) limit) {
      case NativeBindings.LIMIT_RUNS:
        return "maxRuns";
      case NativeBindings.LIMIT_DURATION:
        return "duration";
      case NativeBindings.LIMIT_BYTES:
        return "maxBytes";
      default:
        return null;
    }
  }

  private static final class NativeBatch implements Batch {
    final long[] numbers = new long[NativeBindings.BATCH_SIZE];
    long handle;

    @Override
    public long runsKept() {
      return numbers[NativeBindings.BATCH_RUNS_KEPT];
    }

    @Override
    public long runsDropped() {
      return numbers[NativeBindings.BATCH_RUNS_DROPPED];
    }

    @Override
    public synchronized Map<String, Long> runsByModel() {
      String[] models = NativeBindings.batchModels(liveHandle());
      Map<String, Long> runs = new TreeMap<>();
      for (int i = 0; i < models.length; i++) {
        runs.put(models[i], NativeBindings.batchRunsOfModel(handle, i));
      }
      return runs;
    }

    @Override
    public synchronized byte[] encode(long maxRuns) {
      return NativeBindings.encodeBatch(liveHandle(), maxRuns);
    }

    private long liveHandle() {
      if (handle == 0) {
        throw new IllegalStateException("The batch was freed.");
      }
      return handle;
    }

    @Override
    public synchronized void free() {
      NativeBindings.freeBatch(handle);
      handle = 0;
    }
  }
}
