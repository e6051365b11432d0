package dev.etprof.monitor;

import dev.etprof.internal.Platform;
import dev.etprof.internal.Settings;
import dev.etprof.internal.Status;
import java.util.concurrent.ThreadLocalRandom;

/**
 * One start of the recorder: which runs it takes, and when it ends. Thread-safe. A run belongs to
 * the recording that was on when it began, even if that has stopped since.
 */
final class Recording {
  /** The timeline stands still in sleep, so the other clocks are read too, but only this often. */
  private static final long CLOCK_CHECK_NANOS = 10_000_000;

  private final JavaRecorder recorder;
  private final TraceHeader header;
  private final Settings settings;
  private final long startUptimeMillis = Platform.uptimeMillis();
  private final ContextKey wanted = ContextKey.reusable();

  private volatile long nextClockCheck;
  private long clockShiftMillis;
  private long runsRecorded;
  private String limitReached;
  private String loss;

  /** Null once it is both off and cleared. */
  private Contents contents;

  Recording(JavaRecorder recorder, TraceHeader header) {
    this.recorder = recorder;
    this.header = header;
    settings = header.settings;
    contents = new Contents(settings);
  }

  /** Returns the time, or 0 if this run is not to be timed. */
  long begin(Origin origin) {
    if (!wants(origin)) {
      return 0;
    }
    long now = Timeline.now();
    if (now < nextClockCheck) {
      return now;
    }
    return checkClocks() ? Timeline.now() : 0;
  }

  /** Returns whether it has counted the run in {@code probe.runs}. */
  synchronized boolean addRun(
      Probe probe, long start, long end, long[] shape, long[][] shapes, boolean failed) {
    if (!admits(start) || end < start) {
      return false;
    }
    long sequence = probe.runs++;
    try {
      Caller caller = Caller.current();
      wanted.set(probe.origin, caller.tag, recorder.phoneState);
      if (settings.shapes) {
        wanted.setShapes(shape, shapes);
      }
      Context context = contents.contextOf(wanted);
      context.count(end - start, sequence == 0, failed, contents.spareRows);
      if (isSlow(start, end)) {
        contents.keep(context, start, end, sequence, caller.thread, clockShiftMillis, failed);
        countRun();
      }
    } catch (OutOfMemoryError e) {
      loseToMemory();
    }
    return true;
  }

  synchronized void addLoad(Origin origin, long start, long end, boolean failed) {
    try {
      if (admits(start) && isSlow(start, end)) {
        Context loads = contents.loadsOf(origin);
        contents.keep(loads, start, end, -1, Caller.current().thread, clockShiftMillis, failed);
      }
    } catch (OutOfMemoryError e) {
      loss = "A load was dropped because memory ran out.";
    }
  }

  synchronized void addReply(Reply reply) {
    if (admits(reply.start)) {
      reply.phoneState = recorder.phoneState;
      reply.clockShiftMillis = clockShiftMillis;
      try {
        contents.keep(reply);
        countRun();
      } catch (OutOfMemoryError e) {
        loseToMemory();
      }
    }
  }

  synchronized void clear() {
    if (recorder.active != this) {
      contents = null;
    } else {
      contents.empty();
    }
  }

  synchronized void describe(Status status) {
    status.enabled = checkClocks();
    status.limitReached = limitReached;
    status.runsRecorded = runsRecorded;
    status.lastError = loss;
    if (contents != null) {
      contents.describe(status);
    }
  }

  /** Returns null if there is nothing to tell. */
  synchronized Snapshot snapshot() {
    return contents == null || contents.isEmpty() ? null : new Snapshot(header, contents);
  }

  synchronized Snapshot detach() {
    if (contents == null || !contents.hasRuns()) {
      return null;
    }
    Snapshot all = new Snapshot(header, contents);
    contents.empty();
    return all;
  }

  private boolean wants(Origin origin) {
    return (settings.models.isEmpty()
            || settings.models.contains(origin.model)
            || settings.models.contains(origin.fingerprint))
        && (settings.sampleRate >= 1
            || ThreadLocalRandom.current().nextDouble() < settings.sampleRate);
  }

  /** Reads the other clocks, and returns whether it still records. */
  private synchronized boolean checkClocks() {
    long now = Timeline.now();
    long wall = System.currentTimeMillis() * 1_000_000;
    clockShiftMillis = (wall - header.wallClockNanos - now) / 1_000_000;
    long left = Long.MAX_VALUE;
    if (settings.durationNanos > 0) {
      long withSleep = (Platform.uptimeMillis() - startUptimeMillis - 1) * 1_000_000;
      left = settings.durationNanos - Math.max(now - header.start, withSleep);
    }
    if (left <= 0) {
      end("duration");
    }
    nextClockCheck = now + Math.min(CLOCK_CHECK_NANOS, left);
    return recorder.active == this;
  }

  /** Runs on other threads may have used up the limit since this one began. */
  private boolean admits(long start) {
    return contents != null
        && start >= header.start
        && (settings.maxRuns == 0 || runsRecorded < settings.maxRuns);
  }

  private boolean isSlow(long start, long end) {
    return settings.slowerThanNanos == 0 || end - start > settings.slowerThanNanos;
  }

  private void countRun() {
    if (++runsRecorded == settings.maxRuns) {
      end("maxRuns");
    }
  }

  private void loseToMemory() {
    contents.pastLimits.dropped++;
    contents.runsDropped++;
    loss = "Runs were dropped because memory ran out.";
    countRun();
  }

  private void end(String limit) {
    if (recorder.end(this)) {
      limitReached = limit;
    }
  }
}
