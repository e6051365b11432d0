package dev.etprof.internal.remote;

import dev.etprof.internal.spool.TraceFolder;
import java.io.IOException;
import java.util.Map;

/** How much room a batch has in the quotas, and how its trace is charged to the models in it. */
final class Charge implements TraceFolder.Cost {
  /** What the batch's models have left together. */
  final long runsLeft;

  final long bytesLeft;

  private final Ledger ledger;
  private final String[] models;
  private final long[] recorded;
  private final long[] runsOfModel;
  private final long[] bytesOfModel;
  private long bytesCharged;

  Charge(Ledger ledger, Request request, Caps caps, Map<String, Long> runsByModel) {
    this.ledger = ledger;
    models = runsByModel.keySet().toArray(new String[0]);
    recorded = new long[models.length];
    runsOfModel = new long[models.length];
    bytesOfModel = new long[models.length];
    for (int i = 0; i < models.length; i++) {
      Allowance left = ledger.allowance(request, caps, models[i]);
      recorded[i] = runsByModel.get(models[i]);
      runsOfModel[i] = left.runs();
      bytesOfModel[i] = left.bytes();
    }
    runsLeft = Math.min(sum(runsOfModel), ledger.leftToday(caps.runsPerDay, Usage.RUNS));
    bytesLeft = Math.min(sum(bytesOfModel), ledger.leftToday(caps.bytesPerDay, Usage.BYTES));
  }

  @Override
  public void charge(long runs, long bytes) throws IOException {
    add(1, runs, bytes);
    ledger.save();
  }

  @Override
  public void refund(long runs, long bytes) {
    add(-1, runs, bytes);
  }

  /** Uses up the quota of bytes, when what is left of it is too small for another run. */
  void useUpBytes() {
    add(-1, 0, bytesCharged);
    add(1, 0, bytesLeft);
  }

  private void add(int sign, long runs, long bytes) {
    long[] runShares = divide(runs, runsOfModel);
    long[] byteShares = divide(bytes, bytesOfModel);
    for (int i = 0; i < models.length; i++) {
      ledger.use(models[i], sign * runShares[i], sign * byteShares[i]);
    }
    bytesCharged += sign * bytes;
  }

  /** Divides in proportion to the runs recorded. What a model has no room for goes to others. */
  private long[] divide(long total, long[] room) {
    long[] shares = new long[models.length];
    long allRecorded = Math.max(1, sum(recorded));
    for (int i = 0; i < shares.length; i++) {
      shares[i] = Math.min(total * recorded[i] / allRecorded, room[i]);
    }
    long rest = total - sum(shares);
    for (int i = 0; i < shares.length; i++) {
      long more = Math.min(rest, room[i] - shares[i]);
      shares[i] += more;
      rest -= more;
    }
    return shares;
  }

  private static long sum(long[] numbers) {
    long sum = 0;
    for (long number : numbers) {
      sum += number;
    }
    return sum;
  }
}
