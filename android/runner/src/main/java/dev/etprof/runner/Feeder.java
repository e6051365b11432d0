package dev.etprof.runner;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.pytorch.executorch.DType;
import org.pytorch.executorch.ETDump;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.Module;
import org.pytorch.executorch.Tensor;
import org.pytorch.executorch.ValueMetadata;

/** How one phase of a generation calls the model. */
final class Feeder {
  /** Shared by all, or their garbage would count as the model's memory. */
  private static ByteBuffer logits = ByteBuffer.allocateDirect(0);

  private final Module module;
  private final String method;
  private final String embedding;
  private final String positions;
  private final int paddedTo;
  private final long[] logitsBounds;
  private final DType dtype;
  private final int vocabulary;
  private final int outputs;
  private final int[] floatRow;
  private final short[] halfRow;

  /** No call may give it more than {@code mostTokens}. */
  Feeder(Module module, Step step, String phase, int mostTokens) {
    this.module = module;
    method = step.text(phase);
    embedding = step.text("embedding");
    positions = step.text("positions");
    paddedTo = (int) step.number(phase + "_padded_to");
    outputs = module.getMethodMetadata(method).getOutputs().size();
    ValueMetadata output = module.getMethodMetadata(method).getOutputs().get(0);
    logitsBounds = output.getShape();
    dtype = output.getDType();
    vocabulary = (int) logitsBounds[logitsBounds.length - 1];
    int needed = bytes(rows(Math.max(mostTokens, paddedTo)));
    if (logits.capacity() < needed) {
      logits = ByteBuffer.allocateDirect(needed);
    }
    floatRow = new int[dtype == DType.FLOAT ? vocabulary : 0];
    halfRow = new short[vocabulary - floatRow.length];
  }

  /** Returns the likeliest token to follow. */
  long feed(long[] all, int first, int count, long position) {
    int width = Math.max(count, paddedTo);
    long[] tokens = Arrays.copyOf(Arrays.copyOfRange(all, first, first + count), width);
    EValue[] inputs = new EValue[positions.equals("none") ? 1 : 2];
    inputs[0] = EValue.from(Tensor.fromBlob(tokens, new long[] {1, width}));
    ETDump.setPosition(position);
    if (!embedding.isEmpty()) {
      inputs[0] = module.execute(embedding, inputs[0])[0];
    }
    if (inputs.length == 2) {
      long[] places = new long[positions.equals("each") ? width : 1];
      for (int i = 0; i < places.length; i++) {
        places[i] = position + i;
      }
      inputs[1] = EValue.from(Tensor.fromBlob(places, new long[] {places.length}));
    }
    long[] shape = logitsBounds.clone();
    shape[shape.length - 2] = rows(width);
    Tensor[] targets = new Tensor[outputs];
    targets[0] = Tensor.fromRawBuffer(slice(0, rows(width)), shape, dtype);
    module.executeInto(method, inputs, targets);
    return placeOfLargest(slice(rows(count) - 1, 1));
  }

  private int rows(int tokens) {
    return (int) Math.min(tokens, logitsBounds[logitsBounds.length - 2]);
  }

  private int bytes(int rows) {
    long bytes = (long) rows * vocabulary * dtype.elementSize();
    if (bytes > Integer.MAX_VALUE) {
      throw new IllegalStateException(
          "The logits are over Java's limit of 2 GiB. Use a shorter prompt, or --runtime native.");
    }
    return (int) bytes;
  }

  private ByteBuffer slice(int firstRow, int rows) {
    ByteBuffer part = logits.duplicate();
    part.limit(bytes(firstRow + rows));
    part.position(bytes(firstRow));
    return part.slice().order(ByteOrder.nativeOrder());
  }

  /** Floats of every format order as their bits do, once the negative ones are turned round. */
  private int placeOfLargest(ByteBuffer row) {
    row.asIntBuffer().get(floatRow);
    row.asShortBuffer().get(halfRow);
    int place = 0;
    int largest = Integer.MIN_VALUE;
    for (int i = 0; i < vocabulary; i++) {
      int bits = floatRow.length > 0 ? floatRow[i] : halfRow[i];
      int rank = bits ^ (bits >> 31 >>> 1);
      if (rank > largest) {
        largest = rank;
        place = i;
      }
    }
    return place;
  }
}
