package dev.etprof.monitor;

import dev.etprof.internal.Ids;
import dev.etprof.internal.Json;
import dev.etprof.internal.TrailerKeys;
import dev.etprof.monitor.Snapshot.Run;
import java.util.List;

/** The JSON that follows the ETDump, as docs/trace-format.md defines it. */
final class Trailer {
  /** ExecuTorch's code for an internal error. An exception does not tell the real one. */
  private static final int FAILURE = 1;

  private final Json out = new Json();
  private final Snapshot all;

  /** For each context, its place among those that are written; -1 for loads. */
  private final int[] places;

  private Trailer(Snapshot all) {
    this.all = all;
    places = new int[all.contexts.size()];
  }

  /**
   * Returns the trailer for some of the snapshot's runs.
   *
   * @param cut for each context, how many of its runs were left out
   * @param replies how many generations to write
   */
  static byte[] json(Snapshot all, List<Run> runs, long[] cut, int replies) {
    Trailer trailer = new Trailer(all);
    trailer.out.open('{');
    trailer.writeHeader(all.header);
    trailer.writeMethods();
    trailer.writeContexts(cut);
    trailer.writeReplies(replies);
    trailer.writeRuns(runs);
    return trailer.out.close('}').bytes();
  }

  private void writeHeader(TraceHeader header) {
    out.put("time_unit", "ns")
        .put(TrailerKeys.CAPTURE_ID, all.id)
        .put(TrailerKeys.RECORDING_ID, header.recordingId)
        .put(TrailerKeys.PROCESS_ID, Ids.PROCESS)
        .put(TrailerKeys.WALL_CLOCK_NS, header.wallClockNanos)
        .put(TrailerKeys.MONOTONIC_NS, header.monotonicNanos)
        .put(TrailerKeys.BOOTTIME_NS, header.bootNanos)
        .put(TrailerKeys.REPORTS_DEATHS, header.settings.journal != null)
        .put(TrailerKeys.LEVEL, "runs")
        .put(TrailerKeys.SLOWER_THAN_NS, header.settings.slowerThanNanos);
    out.key(TrailerKeys.SAMPLE_RATE).literal(header.settings.sampleRate);
    out.put(TrailerKeys.LABELS, header.labels);
  }

  private void writeMethods() {
    out.key(TrailerKeys.METHODS).open('[');
    for (Origin origin : all.methods.keySet()) {
      out.open('{')
          .put(TrailerKeys.METHOD_MODEL, origin.model)
          .put(TrailerKeys.METHOD_FINGERPRINT, origin.fingerprint)
          .put(TrailerKeys.METHOD_METHOD, origin.method)
          .close('}');
    }
    out.close(']');
  }

  private void writeContexts(long[] cut) {
    int written = 0;
    long dropped = 0;
    out.key(TrailerKeys.CONTEXTS).open('[');
    for (Context context : all.contexts) {
      places[context.index] = context.isUnused() ? -1 : written++;
      if (!context.isUnused()) {
        out.open('{');
        writeKey(context.key);
        writeCounts(context);
        out.put(TrailerKeys.CONTEXT_DROPPED, context.dropped + cut[context.index]).close('}');
        dropped += context.dropped + cut[context.index];
      }
    }
    out.close(']').put(TrailerKeys.DROPPED_RUNS, dropped);
  }

  private void writeKey(ContextKey key) {
    writeCircumstances(key.origin, key.tag, key.phoneState);
    out.put(TrailerKeys.CONTEXT_OVERFLOW, key.overflow);
    if (key.length != ContextKey.NO_SHAPES) {
      out.putShapes(key.numbers);
    }
  }

  private void writeCircumstances(Origin origin, String tag, int phoneState) {
    int thermalStatus = ContextKey.thermalStatus(phoneState);
    out.putCircumstances(method(origin), tag, thermalStatus, ContextKey.batterySaver(phoneState));
  }

  private void writeCounts(Context context) {
    for (boolean counts : new boolean[] {false, true}) {
      out.key(counts ? TrailerKeys.CONTEXT_COUNTS : TrailerKeys.CONTEXT_BUCKETS).open('[');
      for (int row = 0; row < context.rows.length; row++) {
        for (int i = 0; context.rows[row] != null && i < Context.ROW_BUCKETS; i++) {
          if (context.rows[row][i] > 0) {
            out.number(counts ? context.rows[row][i] : row * Context.ROW_BUCKETS + i);
          }
        }
      }
      out.close(']');
    }
    out.put(TrailerKeys.CONTEXT_TOTAL_NS, context.totalNanos)
        .put(TrailerKeys.CONTEXT_MIN_NS, Math.min(context.minNanos, context.maxNanos))
        .put(TrailerKeys.CONTEXT_MAX_NS, context.maxNanos)
        .put(TrailerKeys.CONTEXT_FIRST_RUNS, context.firstRuns)
        .put(TrailerKeys.CONTEXT_FIRST_TOTAL_NS, context.firstTotalNanos)
        .put(TrailerKeys.CONTEXT_FAILED, context.failed);
    if (context.cancelled > 0) {
      out.put(TrailerKeys.CONTEXT_CANCELLED, context.cancelled);
    }
  }

  private void writeReplies(int count) {
    out.key(TrailerKeys.GENERATIONS).open('[');
    for (Reply reply : all.replies.subList(0, count)) {
      out.open('{');
      writeCircumstances(reply.origin, reply.tag, reply.phoneState);
      out.put(TrailerKeys.GENERATION_START_NS, reply.start)
          .put(TrailerKeys.GENERATION_CLOCK_SHIFT_MS, reply.clockShiftMillis)
          .put(TrailerKeys.GENERATION_DURATION_NS, reply.durationNanos)
          .put(TrailerKeys.GENERATION_FIRST_TOKEN_NS, reply.firstTokenNanos)
          .put(TrailerKeys.GENERATION_PROMPT_NS, reply.promptNanos)
          .put(TrailerKeys.GENERATION_PROMPT_TOKENS, reply.promptTokens)
          .put(TrailerKeys.GENERATION_GENERATED_TOKENS, reply.generatedTokens)
          .put(TrailerKeys.GENERATION_PIECES, reply.pieces)
          .put(TrailerKeys.GENERATION_FAILED, reply.outcome == Outcome.FAILED)
          .put(TrailerKeys.GENERATION_CANCELLED, reply.outcome == Outcome.CANCELLED)
          .close('}');
    }
    long dropped = all.repliesDropped + all.replies.size() - count;
    out.close(']').put(TrailerKeys.DROPPED_GENERATIONS, dropped);
  }

  private void writeRuns(List<Run> runs) {
    String[] keys = {
      TrailerKeys.RUN_METHOD,
      TrailerKeys.RUN_THREAD,
      TrailerKeys.RUN_ERROR,
      TrailerKeys.RUN_SEQUENCE,
      TrailerKeys.RUN_CONTEXT,
      TrailerKeys.RUN_CLOCK_SHIFT_MS
    };
    out.key(TrailerKeys.RUNS).open('{');
    for (String key : keys) {
      out.key(key).open('[');
      for (Run run : runs) {
        out.number(value(run, key));
      }
      out.close(']');
    }
    out.close('}');
  }

  private long value(Run run, String key) {
    switch (key) {
      case TrailerKeys.RUN_METHOD:
        return method(run.context().key.origin);
      case TrailerKeys.RUN_THREAD:
        return run.get(RunStore.THREAD);
      case TrailerKeys.RUN_ERROR:
        return run.failed() ? FAILURE : 0;
      case TrailerKeys.RUN_SEQUENCE:
        return run.get(RunStore.SEQUENCE);
      case TrailerKeys.RUN_CONTEXT:
        return places[run.context().index];
      default:
        return run.get(RunStore.CLOCK_SHIFT);
    }
  }

  private int method(Origin origin) {
    Integer index = all.methods.get(origin);
    return index == null ? -1 : index;
  }
}
