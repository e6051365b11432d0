package dev.etprof.monitor;

import dev.etprof.internal.Settings;
import dev.etprof.internal.Status;
import dev.etprof.internal.TrailerKeys;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;

/**
 * What a capture holds, within its size: half is for runs, a quarter for contexts and a quarter for
 * generations. {@link Recording} guards it.
 */
final class Contents {
  // About what each takes in a trace.
  private static final int RUN_BYTES = 128;
  private static final int CONTEXT_BYTES = 1024;
  private static final int REPLY_BYTES = 256;

  /** 24 MiB of the Java heap, however large a capture was asked for. */
  private static final int MOST_SLOTS = 500_000;

  private static final int SLOTS_FOR_LOADS = 64;
  private static final int SPARE_ROWS = 64;

  final RunStore store;
  final Map<Origin, Integer> methods = new LinkedHashMap<>();
  final List<Context> contexts = new ArrayList<>();
  final Queue<Reply> replies = new ArrayDeque<>();

  /** Rows for histograms, so that an unusual time allocates nothing. */
  final Queue<long[]> spareRows = new ArrayDeque<>();

  private final Map<ContextKey, Context> byKey = new HashMap<>();
  private final long mostContexts;
  private final long mostReplies;

  /** Counts the runs whose method found no room. It holds none. */
  Context pastLimits;

  String id;
  long runsDropped;
  long repliesDropped;
  private int loads;

  Contents(Settings settings) {
    long slots = Math.min(settings.captureBytes / 2 / RUN_BYTES, MOST_SLOTS);
    boolean needsFewer = settings.maxRuns > 0 && settings.maxRuns < slots - SLOTS_FOR_LOADS;
    store = new RunStore((int) (needsFewer ? settings.maxRuns + SLOTS_FOR_LOADS : slots));
    mostContexts = Math.min(settings.captureBytes / 4 / CONTEXT_BYTES, TrailerKeys.MAX_CONTEXTS);
    mostReplies = Math.min(settings.captureBytes / 4 / REPLY_BYTES, MOST_SLOTS / 10);
    empty();
  }

  void empty() {
    // What may run out of memory comes first, so that a failure leaves the runs in place.
    while (spareRows.size() < SPARE_ROWS) {
      spareRows.add(new long[Context.ROW_BUCKETS]);
    }
    Context unplaced = new Context(new ContextKey(), 0);
    id = TraceHeader.randomId();
    store.empty();
    methods.clear();
    byKey.clear();
    replies.clear();
    contexts.clear();
    pastLimits = unplaced;
    contexts.add(unplaced);
    runsDropped = repliesDropped = loads = 0;
  }

  /** Whether any inference or generation was timed. */
  boolean hasRuns() {
    boolean timed = !replies.isEmpty() || repliesDropped > 0;
    for (int i = 0; !timed && i < contexts.size(); i++) {
      timed = !contexts.get(i).isUnused();
    }
    return timed;
  }

  boolean isEmpty() {
    return loads == 0 && !hasRuns();
  }

  long runsKept() {
    return store.used() - loads + replies.size();
  }

  void describe(Status status) {
    status.runsKept = runsKept();
    status.runsDropped = runsDropped + repliesDropped;
    status.loadsKept = loads;
    status.hasCounts = hasRuns();
    // Whichever part is the fuller decides, since neither lends room to the other.
    status.bytes = Math.max(store.used() * 2L * RUN_BYTES, replies.size() * 4L * REPLY_BYTES);
  }

  /** Finds or adds the context. With no room for it, widens {@code key} until there is. */
  Context contextOf(ContextKey key) {
    Context context = byKey.get(key);
    if (context != null) {
      return context;
    }
    if (!knows(key.origin)) {
      return pastLimits;
    }
    // The pools of tags have room of their own, which shapes cannot use up.
    long room = key.overflow ? mostContexts + mostContexts / 4 : mostContexts;
    boolean isWidest = key.overflow && key.tag.isEmpty() && key.phoneState == 0;
    if (contexts.size() > room && !isWidest && !key.loads) {
      key.widen();
      return contextOf(key);
    }
    context = new Context(key.copy(), contexts.size());
    contexts.add(context);
    byKey.put(context.key, context);
    return context;
  }

  Context loadsOf(Origin origin) {
    ContextKey key = new ContextKey();
    key.origin = origin;
    key.loads = true;
    return contextOf(key);
  }

  /** A load has the sequence -1. */
  void keep(
      Context context, long start, long end, long sequence, long thread, long shift, boolean fail) {
    if (context == pastLimits || store.capacity() == 0) {
      countDrop(context, sequence >= 0);
      return;
    }
    Context loser = store.loserTo(context);
    int at = store.add(context);
    if (loser != null) {
      countDrop(loser, !loser.key.loads);
      loads -= loser.key.loads ? 1 : 0;
    }
    loads += context.key.loads ? 1 : 0;
    long[] fields = store.fields;
    fields[at + RunStore.START] = start;
    fields[at + RunStore.END] = end;
    fields[at + RunStore.SEQUENCE] = sequence;
    fields[at + RunStore.THREAD] = thread;
    fields[at + RunStore.CLOCK_SHIFT] = shift;
    fields[at + RunStore.CONTEXT_AND_FAILURE] = 2L * context.index + (fail ? 1 : 0);
  }

  void keep(Reply reply) {
    knows(reply.origin);
    replies.add(reply);
    if (replies.size() > mostReplies) {
      replies.remove();
      repliesDropped++;
    }
  }

  /** Adds the method if there is room, and returns whether it is listed. */
  private boolean knows(Origin origin) {
    if (methods.size() < TrailerKeys.MAX_METHODS && !methods.containsKey(origin)) {
      methods.put(origin, methods.size());
    }
    return methods.containsKey(origin);
  }

  private void countDrop(Context context, boolean isInference) {
    if (isInference) {
      context.dropped++;
      runsDropped++;
    }
  }
}
