package dev.etprof.runner;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Map;
import org.pytorch.executorch.DType;
import org.pytorch.executorch.ETDump;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.Module;
import org.pytorch.executorch.Tensor;
import org.pytorch.executorch.ValueMetadata;

/**
 * One way of calling a language model: a method, and how tokens and positions are given to it.
 *
 * <p>It copies out only the rows of logits that are asked for. All of them can be larger than the
 * Java heap, against which Android counts direct buffers too.
 */
final class Feeder {
  /** The most tokens for one call. */
  final int piece;

  /** Whether the model has a KV cache. Without one, each call takes all tokens so far. */
  final boolean cached;

  final DType dtype;
  final int vocabulary;

  private final Map<String, Module> models;
  private final String model;
  private final Invocation encoder;
  private final String method;
  private final String embedding;
  private final boolean positionPerToken;
  private final int paddedTo;
  private final long mostRows;
  private ByteBuffer logits = ByteBuffer.allocateDirect(0);

  /**
   * It calls whichever model is loaded under the step's name at the time.
   *
   * @param encoder null unless the model has one
   */
  Feeder(Step step, Map<String, Module> models, Invocation encoder) {
    this.models = models;
    this.encoder = encoder;
    model = step.text("model");
    method = step.text("method");
    embedding = step.text("embedding");
    cached = !step.text("positions").equals("none");
    positionPerToken = step.text("positions").equals("each");
    piece = (int) step.number("piece");
    paddedTo = (int) step.number("padded_to");
    ValueMetadata output = models.get(model).getMethodMetadata(method).getOutputs().get(0);
    long[] shape = output.getShape();
    dtype = output.getDType();
    vocabulary = (int) shape[shape.length - 1];
    mostRows = shape[shape.length - 2];
  }

  /** Runs the encoder, if there is one. Later calls take its result. */
  void encode() {
    if (encoder != null) {
      encoder.timeOneRun();
    }
  }

  /**
   * Gives the model the tokens from {@code begin} up to {@code end}, the first at {@code position}.
   * Returns the logits that follow {@code rows} of them, from the token {@code first} on. They are
   * valid until the next call. Some models have them for the last token only.
   */
  ByteBuffer feed(long[] tokens, int begin, int end, long position, int first, int rows) {
    int bytes = rows * vocabulary * dtype.elementSize();
    if (logits.capacity() < bytes) {
      logits = ByteBuffer.allocateDirect(bytes);
    }
    ByteBuffer whole = logits.duplicate();
    whole.limit(bytes);
    ByteBuffer wanted = whole.slice().order(ByteOrder.nativeOrder());
    Tensor target = Tensor.fromRawBuffer(wanted, new long[] {rows, vocabulary}, dtype);
    ETDump.setPosition(position);
    EValue[] inputs = inputs(Arrays.copyOfRange(tokens, begin, end), position);
    long firstRow = Math.min(first - begin, mostRows - 1);
    models.get(model).executeRowsInto(method, inputs, firstRow, target);
    return wanted;
  }

  private EValue[] inputs(long[] tokens, long position) {
    int width = Math.max(tokens.length, paddedTo);
    EValue[] inputs = new EValue[1 + (encoder == null ? 0 : 1) + (cached ? 1 : 0)];
    inputs[0] = EValue.from(Tensor.fromBlob(Arrays.copyOf(tokens, width), new long[] {1, width}));
    if (!embedding.isEmpty()) {
      inputs[0] = models.get(model).execute(embedding, inputs[0])[0];
    }
    if (encoder != null) {
      inputs[1] = encoder.firstOutput();
    }
    if (cached) {
      long[] places = new long[positionPerToken ? width : 1];
      for (int i = 0; i < places.length; i++) {
        places[i] = position + i;
      }
      inputs[inputs.length - 1] = EValue.from(Tensor.fromBlob(places, new long[] {places.length}));
    }
    return inputs;
  }
}
