package dev.etprof.monitor;

import dev.etprof.internal.Ids;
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
  // The approximate size of each in a trace.
  private static final int RUN_BYTES = 128;
  private static final int CONTEXT_BYTES = 1024;
  private static final int REPLY_BYTES = 256;

  /** This keeps the runs within about 25 MiB of the Java heap, however large the capture is. */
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

  /** The first listed name of each model's method, by {@link Origin#identity}. */
  private final Map<String, Origin> firstNames = new HashMap<>();

  private final long mostContexts;
  private final long mostReplies;

  /** Counts the runs of methods that are past the limit of methods. It keeps none of them. */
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
    id = Ids.random();
    store.empty();
    methods.clear();
    firstNames.clear();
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
    // Runs and replies each have a fixed share of the capture, so report the fuller of the two.
    status.bytes = Math.max(store.used() * 2L * RUN_BYTES, replies.size() * 4L * REPLY_BYTES);
  }

  /** Finds or adds the context. With no room for it, widens {@code key} until there is. */
  Context contextOf(ContextKey key) {
    Context context = byKey.get(key);
    if (context != null) {
      return context;
    }
    Origin listed = list(key.origin);
    if (listed == null) {
      return pastLimits;
    }
    if (listed != key.origin) {
      key.origin = listed;
      return contextOf(key);
    }
    // Overflow contexts get extra room, so that many shapes cannot crowd out the tags.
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

  /** Stores a run, in place of an older one if the store is full. A load has the sequence -1. */
  void keep(
      Context context, long start, long end, long sequence, long thread, long shift, boolean fail) {
    if (context == pastLimits || store.capacity() == 0) {
      countDrop(context, sequence >= 0);
      return;
    }
    boolean isUnusual = !context.key.loads && (sequence == 0 || fail);
    RunQueue queue = isUnusual ? context.unusual : context.usual;
    RunQueue loser = store.loserTo(queue);
    int at = store.add(queue);
    if (loser != null) {
      countDrop(loser.context, !loser.context.key.loads);
      loads -= loser.context.key.loads ? 1 : 0;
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
    Origin listed = list(reply.origin);
    reply.origin = listed == null ? reply.origin : listed;
    replies.add(reply);
    if (replies.size() > mostReplies) {
      replies.remove();
      repliesDropped++;
    }
  }

  /**
   * Returns the entry in {@link #methods} that stands for this one, or null if there is no room. An
   * app may load one model from ever new temporary names. Once half of the room is used, a further
   * name shares the entry of the model's first.
   */
  private Origin list(Origin origin) {
    if (methods.containsKey(origin)) {
      return origin;
    }
    Origin first = origin.identity == null ? null : firstNames.get(origin.identity);
    if (first != null && methods.size() >= Math.min(TrailerKeys.MAX_METHODS, mostContexts) / 2) {
      return first;
    }
    if (methods.size() == TrailerKeys.MAX_METHODS) {
      return null;
    }
    methods.put(origin, methods.size());
    if (first == null && origin.identity != null) {
      firstNames.put(origin.identity, origin);
    }
    return origin;
  }

  private void countDrop(Context context, boolean isInference) {
    if (isInference) {
      context.dropped++;
      runsDropped++;
    }
  }
}
