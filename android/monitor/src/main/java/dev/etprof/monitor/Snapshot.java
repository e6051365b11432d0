package dev.etprof.monitor;

import dev.etprof.internal.Recorder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A copy of a capture's contents, from which traces are built while recording goes on. */
final class Snapshot implements Recorder.Batch {
  final TraceHeader header;
  final String id;
  final Map<Origin, Integer> methods;
  final List<Context> contexts = new ArrayList<>();
  final List<Reply> replies;
  final long repliesDropped;

  private final long[] fields;
  private final long runsKept;
  private final long runsDropped;

  /** A view of one slot. Runs sort by their start. */
  final class Run implements Comparable<Run> {
    private final int at;

    Run(int at) {
      this.at = at;
    }

    long get(int field) {
      return fields[at + field];
    }

    Context context() {
      return contexts.get((int) (get(RunStore.CONTEXT_AND_FAILURE) / 2));
    }

    boolean isLoad() {
      return context().key.loads;
    }

    boolean failed() {
      return get(RunStore.CONTEXT_AND_FAILURE) % 2 != 0;
    }

    @Override
    public int compareTo(Run other) {
      return Long.compare(get(RunStore.START), other.get(RunStore.START));
    }
  }

  Snapshot(TraceHeader header, Contents contents) {
    this.header = header;
    id = contents.id;
    methods = new LinkedHashMap<>(contents.methods);
    for (Context context : contents.contexts) {
      contexts.add(context.copy());
    }
    replies = new ArrayList<>(contents.replies);
    repliesDropped = contents.repliesDropped;
    fields = contents.store.copyOfFields();
    runsKept = contents.runsKept();
    runsDropped = contents.runsDropped + repliesDropped;
  }

  @Override
  public long runsKept() {
    return runsKept;
  }

  @Override
  public long runsDropped() {
    return runsDropped;
  }

  @Override
  public byte[] encode(long maxRuns) {
    long[] shares = share(Math.min(maxRuns, runsKept));
    List<Run> all = new ArrayList<>();
    for (int at = 0; at < fields.length; at += RunStore.SLOT_SIZE) {
      all.add(new Run(at));
    }
    Collections.sort(all);
    List<Run> chosen = new ArrayList<>();
    long[] cut = new long[contexts.size()];
    for (Run run : all) {
      int index = run.context().index;
      if (run.isLoad() || shares[index]-- > 0) {
        chosen.add(run);
      } else {
        cut[index]++;
      }
    }
    byte[] trailer = Trailer.json(this, chosen, cut, (int) shares[contexts.size()]);
    return EtdumpWriter.write(chosen, trailer);
  }

  @Override
  public void free() {}

  /** Divides that many runs evenly among the contexts and the generations, which come last. */
  private long[] share(long runs) {
    long[] shares = new long[contexts.size() + 1];
    for (long left = runs; left > 0; ) {
      long each = Math.max(1, left / shares.length);
      for (int i = 0; i < shares.length; i++) {
        long more = Math.min(Math.min(each, left), held(i) - shares[i]);
        shares[i] += more;
        left -= more;
      }
    }
    return shares;
  }

  private long held(int index) {
    if (index == contexts.size()) {
      return replies.size();
    }
    Context context = contexts.get(index);
    return context.key.loads ? 0 : context.held;
  }
}
