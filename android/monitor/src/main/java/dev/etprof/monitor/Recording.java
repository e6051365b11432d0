package dev.etprof.monitor;

import static dev.etprof.internal.TrailerKeys.JOURNAL_RECORDED_AT;

import dev.etprof.internal.Platform;
import dev.etprof.internal.Settings;
import dev.etprof.internal.Status;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;

/**
 * One start of the recorder: which runs it takes, and when it ends. Thread-safe. A run belongs to
 * the recording that was on when it began, even if that has stopped since.
 */
final class Recording {
  /** How often the wall clock and uptime are read. Unlike the timeline, they count sleep. */
  private static final long CLOCK_CHECK_NANOS = 10_000_000;

  private final JavaRecorder recorder;
  private final TraceHeader header;
  private final Settings settings;
  private final long startUptimeMillis = Platform.uptimeMillis();
  private final ContextKey wanted = ContextKey.reusable();

  // Only a recording that a server asked for has a journal, and keeps to the quotas.
  private final ByteBuffer journal;
  private final ModelQuotas quotas = new ModelQuotas();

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
    journal = settings.journal == null ? null : settings.journal.memory;
    contents = new Contents(settings);
  }

  /** Returns the token of a load. */
  long beginLoad(Origin origin) {
    return wants(origin) && isSampled() ? startTiming() : 0;
  }

  /**
   * Returns the token of a run or a reply.
   *
   * @param tag null for the thread's
   * @param state how the journal marks it
   */
  long begin(Probe probe, String tag, long[] shape, long[][] shapes, int state, boolean onThread) {
    long token = 0;
    JournalWriter writer = null;
    try {
      if (onThread && Platform.hasSystemTrace()) {
        Caller.current().openSlices++;
        Platform.beginSlice(probe.origin.sliceName);
        token = Token.HAS_SLICE;
      }
      if (!wants(probe.origin)) {
        return token;
      }
      // The journal also notes the runs that sampling passes over.
      int slot = journal == null ? 0 : JournalWriter.claim(recorder.journalWriters, probe.slot);
      if (slot != 0) {
        token |= slot;
        writer = recorder.journalWriters[slot];
        String noted = tag == null ? Caller.current().tag : tag;
        writer.describe(journal, probe.origin, noted, recorder.phoneState);
        writer.begin(settings.shapes ? shape : null, settings.shapes ? shapes : null, state);
      }
      token |= isSampled() ? startTiming() : 0;
    } catch (OutOfMemoryError e) {
      // The run goes on without being timed.
    }
    if (writer != null) {
      writer.token = token;
    }
    return token;
  }

  /** Returns whether it raised the probe's run count. A null {@code tag} uses the thread's. */
  synchronized boolean addRun(
      Probe probe,
      String tag,
      long start,
      long end,
      long[] shape,
      long[][] shapes,
      Outcome outcome) {
    boolean isKept = outcome != Outcome.CANCELLED && isSlow(start, end);
    long sequence = -1;
    try {
      if (!admits(start) || (journal != null && !quotas.admit(probe.origin, isKept))) {
        return false;
      }
      sequence = probe.untagged.runs++;
      Caller caller = Caller.current();
      wanted.set(probe.origin, tag == null ? caller.tag : tag, recorder.phoneState);
      if (settings.shapes) {
        wanted.setShapes(shape, shapes);
      }
      Context context = contents.contextOf(wanted);
      if (outcome == Outcome.CANCELLED) {
        context.cancelled++;
        return true;
      }
      boolean failed = outcome == Outcome.FAILED;
      context.count(end - start, sequence == 0, failed, contents.spareRows);
      if (isKept) {
        contents.keep(context, start, end, sequence, caller.thread, clockShiftMillis, failed);
        countRun();
      }
    } catch (OutOfMemoryError e) {
      loseToMemory();
    }
    return sequence >= 0;
  }

  synchronized void allowRuns(Map<String, Long> runs, long runsOfOthers) {
    quotas.allow(runs, runsOfOthers);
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
        if (journal == null || quotas.admit(reply.origin, true)) {
          contents.keep(reply);
          countRun();
        }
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
      quotas.countAfresh();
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
    boolean isEmpty = contents == null || contents.isEmpty();
    return isEmpty ? null : new Snapshot(header, contents, quotas.counts());
  }

  synchronized Snapshot detach() {
    if (contents == null || !contents.hasRuns()) {
      return null;
    }
    Snapshot all = new Snapshot(header, contents, quotas.counts());
    contents.empty();
    quotas.countAfresh();
    return all;
  }

  private boolean wants(Origin origin) {
    return (settings.models.isEmpty()
            || settings.models.contains(origin.model)
            || settings.models.contains(origin.fingerprint))
        && (journal == null || quotas.hasRoom(origin));
  }

  private boolean isSampled() {
    return settings.sampleRate >= 1
        || ThreadLocalRandom.current().nextDouble() < settings.sampleRate;
  }

  /** Returns the timed part of a token, or 0 if the recording has ended. */
  private long startTiming() {
    long now = Timeline.now();
    if (now < nextClockCheck) {
      return Token.timed(now);
    }
    return checkClocks() ? Token.timed(Timeline.now()) : 0;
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
    if (journal != null) {
      // An earlier recording was cleared before this one started, so only this lock is needed.
      journal.putLong(JOURNAL_RECORDED_AT, journal.getLong(JOURNAL_RECORDED_AT) + 1);
    }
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
