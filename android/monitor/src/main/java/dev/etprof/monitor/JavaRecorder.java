package dev.etprof.monitor;

import dev.etprof.internal.Ids;
import dev.etprof.internal.Machine;
import dev.etprof.internal.Platform;
import dev.etprof.internal.Recorder;
import dev.etprof.internal.Settings;
import dev.etprof.internal.Status;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.util.Collections;
import java.util.Map;
import java.util.regex.Pattern;

/** The recorder that probes feed: the switch, and the recording that it last started. */
final class JavaRecorder implements Recorder {
  static final Map<String, String> OWN_LABELS =
      Collections.singletonMap("library_version", Version.NAME);

  /** The temporary file of a write, under its current name or an earlier release's. */
  private static final Pattern PARTIAL =
      Pattern.compile("\\.etprof-[0-9a-f]{32}\\.tmp|\\.[0-9a-f]{32}\\.partial");

  /** The switch that every run reads: the recording, or null while off. */
  volatile Recording active;

  /** See {@link ContextKey#phoneState}. */
  volatile int phoneState;

  /** Null until a recording has a journal. */
  volatile JournalWriter[] journalWriters;

  private volatile Recording last;
  private long starts;

  @Override
  public void start(Settings settings, Map<String, String> labels) {
    Recording recording = new Recording(this, new TraceHeader(settings, labels));
    synchronized (this) {
      if (settings.journal != null && journalWriters == null) {
        journalWriters = JournalWriter.forAllSlots();
      }
      starts++;
      active = last = recording;
    }
  }

  @Override
  public Map<String, String> ownLabels() {
    return OWN_LABELS;
  }

  @Override
  public void allowRuns(Map<String, Long> runs, long runsOfOthers) {
    last.allowRuns(runs, runsOfOthers);
  }

  @Override
  public void stop() {
    // A duration that is already over is what ended the recording, not this call.
    status();
    active = null;
  }

  /** Switches off if this recording is still the active one, and returns whether it was. */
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
    File target = new File(path).getAbsoluteFile();
    File partial = new File(target.getParentFile(), ".etprof-" + Ids.random() + ".tmp");
    try {
      machine.deleteAbandoned(Machine.list(partial.getParentFile(), PARTIAL));
    } catch (IOException e) {
      Platform.warn("Cannot delete what an unfinished write has left: " + e);
    }
    try (Closeable lock = machine.tryLock(partial)) {
      if (lock == null) {
        throw new IOException("another process has " + partial);
      }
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

  /** Ends a run that began with this token. Returns whether it raised the probe's run count. */
  boolean addRun(
      Probe probe, String tag, long token, long[] shape, long[][] shapes, Outcome outcome) {
    long end = (token & Token.IS_TIMED) == 0 ? 0 : Timeline.now();
    endNotes(token);
    Recording recording = last;
    return end != 0
        && recording != null
        && recording.addRun(probe, tag, Token.start(token, end), end, shape, shapes, outcome);
  }

  void addLoad(Origin origin, long token, boolean failed) {
    long end = Timeline.now();
    last.addLoad(origin, Token.start(token, end), end, failed);
  }

  void addReply(Reply reply) {
    last.addReply(reply);
  }

  /** Ends the run in the journal and in the system trace. */
  void endNotes(long token) {
    int slot = (int) (token & Token.SLOT);
    JournalWriter[] writers = slot == 0 ? null : journalWriters;
    if (writers != null && writers[slot].token == token) {
      writers[slot].end();
    }
    if ((token & Token.HAS_SLICE) != 0) {
      // A run that ends on another thread than its own must not end a slice of the app's there.
      Caller caller = Caller.current();
      if (caller.openSlices > 0) {
        caller.openSlices--;
        Platform.endSlice();
      }
    }
  }
}
