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

  private final Map<String, Long> runsByModel;
  final long[] fields;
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

    /** Numbers the run's queue. A context has one for first and failed runs, then one more. */
    int queue() {
      return 2 * context().index + (failed() || get(RunStore.SEQUENCE) == 0 ? 0 : 1);
    }

    @Override
    public int compareTo(Run other) {
      return Long.compare(get(RunStore.START), other.get(RunStore.START));
    }
  }

  Snapshot(TraceHeader header, Contents contents, Map<String, Long> runsByModel) {
    this.runsByModel = runsByModel;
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
  public Map<String, Long> runsByModel() {
    return runsByModel;
  }

  @Override
  public byte[] encode(long maxRuns) {
    List<Run> all = new ArrayList<>();
    // The runs in each queue, and last the generations.
    long[] held = new long[2 * contexts.size() + 1];
    held[held.length - 1] = replies.size();
    for (int at = 0; at < fields.length; at += RunStore.SLOT_SIZE) {
      Run run = new Run(at);
      all.add(run);
      held[run.queue()] += run.isLoad() ? 0 : 1;
    }
    Collections.sort(all);
    long[] shares = divide(Math.min(maxRuns, runsKept), held);
    List<Run> chosen = new ArrayList<>();
    long[] cut = new long[contexts.size()];
    for (Run run : all) {
      if (run.isLoad() || shares[run.queue()]-- > 0) {
        chosen.add(run);
      } else {
        cut[run.context().index]++;
      }
    }
    byte[] trailer = Trailer.json(this, chosen, cut, (int) shares[shares.length - 1]);
    return EtdumpWriter.write(chosen, trailer);
  }

  @Override
  public void free() {}

  /** Divides that many runs evenly among the queues, as far as each holds them. */
  private static long[] divide(long runs, long[] held) {
    long[] shares = new long[held.length];
    for (long left = runs; left > 0; ) {
      long each = Math.max(1, left / shares.length);
      for (int i = 0; i < shares.length; i++) {
        long more = Math.min(Math.min(each, left), held[i] - shares[i]);
        shares[i] += more;
        left -= more;
      }
    }
    return shares;
  }
}
