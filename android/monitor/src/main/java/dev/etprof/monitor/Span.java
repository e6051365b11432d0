package dev.etprof.monitor;

import dev.etprof.internal.Platform;
import java.util.concurrent.atomic.AtomicInteger;

/** The start of a run or a reply that may end on another thread. */
final class Span {
  private static final AtomicInteger COOKIES = new AtomicInteger();

  /** 0 while the monitor is off. */
  final long token;

  /** Null if it has no slice in the system trace. */
  private final String sliceName;

  private final int cookie;

  Span(Probe probe, String tag, long[][] shapes, int journalState) {
    Recording recording = probe.recorder.active;
    sliceName = recording == null ? null : probe.origin.sliceName;
    cookie = recording == null ? 0 : COOKIES.incrementAndGet();
    markSlice(true);
    token = recording == null ? 0 : recording.begin(probe, tag, null, shapes, journalState, false);
  }

  void markSlice(boolean begins) {
    if (sliceName != null) {
      Platform.markAsyncSlice(sliceName, cookie, begins);
    }
  }
}
