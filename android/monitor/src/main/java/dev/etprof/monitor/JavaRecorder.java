package dev.etprof.monitor;

import dev.etprof.internal.Machine;
import dev.etprof.internal.Recorder;
import dev.etprof.internal.Settings;
import dev.etprof.internal.Status;
import java.io.File;
import java.io.IOException;
import java.util.Map;

/** The recorder that probes feed: the switch, and the recording that it last started. */
final class JavaRecorder implements Recorder {
  /** The switch that every run reads: the recording, or null while off. */
  volatile Recording active;

  /** See {@link ContextKey#phoneState}. */
  volatile int phoneState;

  private volatile Recording last;
  private long starts;

  @Override
  public void start(Settings settings, Map<String, String> labels) {
    Recording recording = new Recording(this, new TraceHeader(settings, labels));
    synchronized (this) {
      starts++;
      active = last = recording;
    }
  }

  @Override
  public void stop() {
    // A duration that is already over is what ended the recording, not this call.
    status();
    active = null;
  }

  /** Switches off, and says so, unless something else has first. */
  synchronized boolean end(Recording recording) {
    boolean wasActive = active == recording;
    active = wasActive ? null : active;
    return wasActive;
  }

  @Override
  public void clear() {
    Recording recording = last;
    if (recording != null) {
      recording.clear();
    }
  }

  @Override
  public Status status() {
    Recording recording;
    Status status = new Status();
    synchronized (this) {
      recording = last;
      status.captureNumber = starts;
    }
    if (recording != null) {
      recording.describe(status);
    }
    return status;
  }

  @Override
  public byte[] read() {
    Recording recording = last;
    Snapshot all = recording == null ? null : recording.snapshot();
    return all == null ? null : all.encode(Long.MAX_VALUE);
  }

  @Override
  public void write(String path) throws IOException {
    byte[] trace = read();
    if (trace == null) {
      throw new IOException(
          "Nothing was written to '" + path + "': the capture is empty. Enable the monitor, then"
              + " measure a run.");
    }
    Machine machine = new Machine();
    File target = new File(path);
    File partial = new File(target.getParentFile(), "." + TraceHeader.randomId() + ".partial");
    try {
      machine.write(partial, trace);
      machine.rename(partial, target);
    } catch (IOException e) {
      throw new IOException("Cannot write '" + path + "': " + e.getMessage(), e);
    } finally {
      partial.delete();
    }
  }

  @Override
  public Batch detach() {
    Recording recording = last;
    return recording == null ? null : recording.detach();
  }

  @Override
  public void setPhoneState(int thermalStatus, int batterySaver) {
    phoneState = ContextKey.phoneState(thermalStatus, batterySaver);
  }

  /** Returns whether it has counted the run in {@code probe.runs}. */
  boolean addRun(Probe probe, long start, long[] shape, long[][] shapes, boolean failed) {
    long end = Timeline.now();
    Recording recording = last;
    return recording != null && recording.addRun(probe, start, end, shape, shapes, failed);
  }

  void addLoad(Origin origin, long start, boolean failed) {
    last.addLoad(origin, start, Timeline.now(), failed);
  }

  void addReply(Reply reply) {
    last.addReply(reply);
  }
}
