package org.pytorch.executorch;

import dev.etprof.internal.Platform;
import dev.etprof.internal.SliceNames;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.pytorch.executorch.LoadOptions.TensorOrder;

/** Runs one method of a native model, in one JNI call. The caller holds the model's lock. */
final class NativeMethod {
  final int index;
  final MethodMetadata metadata;

  private final long model;
  private final ValueMetadata[] inputs;
  private final ValueMetadata[] outputs;
  private final String sliceName;

  /** Null if the app has not said. */
  private final TensorOrder order;

  /** The inputs' slots, then the outputs'. Null until the first run. */
  private Frame frame;

  NativeMethod(long model, int index, String name, String modelName, TensorOrder order) {
    this.model = model;
    this.index = index;
    this.order = order;
    List<ValueMetadata> in = describe(NativeBindings.describeValues(model, index, false));
    List<ValueMetadata> out = describe(NativeBindings.describeValues(model, index, true));
    metadata = new MethodMetadata(name, NativeBindings.methodBackends(model, index), in, out);
    inputs = in.toArray(new ValueMetadata[0]);
    outputs = out.toArray(new ValueMetadata[0]);
    sliceName = SliceNames.of(modelName, name);
  }

  /** Here and below, {@code tagged} is null for a run that takes its thread's tag. */
  EValue[] run(EValue[] values, TaggedModule tagged) {
    prepareFrame();
    try {
      putInputs(values);
      for (int i = 0; i < outputs.length; i++) {
        frame.request(inputs.length + i, isChannelsLast("output", i, outputs[i], null));
      }
      call(values.length, tagged);
      EValue[] results = new EValue[outputs.length];
      for (int i = 0; i < results.length; i++) {
        results[i] = frame.take(inputs.length + i);
      }
      return results;
    } finally {
      frame.clear();
    }
  }

  void runInto(EValue[] values, Tensor[] targets, TaggedModule tagged) {
    if (targets.length != outputs.length) {
      throw refusal("expected " + outputs.length + " output tensor(s), got " + targets.length);
    }
    prepareFrame();
    try {
      putInputs(values);
      for (int i = 0; i < outputs.length; i++) {
        Tensor target = targets[i];
        if (target == null) {
          frame.skip(inputs.length + i);
        } else {
          requireFit(i, target);
          frame.offer(inputs.length + i, target, isChannelsLast("output", i, outputs[i], target));
        }
      }
      call(values.length, tagged);
      for (int i = 0; i < outputs.length; i++) {
        frame.fill(inputs.length + i, targets[i]);
      }
    } finally {
      frame.clear();
    }
  }

  void runRowsInto(EValue[] values, long firstRow, Tensor rows, TaggedModule tagged) {
    long[] shape = outputs.length > 0 ? outputs[0].shape : new long[0];
    if (shape.length == 0 || rows.shape.length != 2 || rows.dtype != outputs[0].getDType()) {
      throw refusal("output 0: " + rows + " cannot hold its rows");
    }
    if (rows.isReadOnly()) {
      throw refusal("output 0: the tensor's buffer is read-only");
    }
    prepareFrame();
    try {
      putInputs(values);
      frame.offerRows(inputs.length, firstRow, rows);
      for (int i = 1; i < outputs.length; i++) {
        frame.skip(inputs.length + i);
      }
      call(values.length, tagged);
      frame.fill(inputs.length, rows);
    } finally {
      frame.clear();
    }
  }

  private void prepareFrame() {
    if (frame == null) {
      frame = new Frame(inputs, outputs);
    }
  }

  private void call(int inputCount, TaggedModule tagged) {
    byte[] tag = tagged == null ? null : tagged.tag;
    long position = tagged == null ? -1 : tagged.position;
    boolean hasSlice = Platform.hasSystemTrace() && NativeRecorder.isRecording();
    if (hasSlice) {
      Platform.beginSlice(sliceName);
    }
    try {
      NativeBindings.run(model, index, inputCount, frame.address, frame.objects, tag, position);
    } finally {
      if (hasSlice) {
        Platform.endSlice();
      }
    }
  }

  private void putInputs(EValue[] values) {
    if (values.length != inputs.length) {
      return; // native code refuses the count, and says which input is missing
    }
    for (int i = 0; i < values.length; i++) {
      EValue value = Objects.requireNonNull(values[i], "an input is null");
      if (!value.isTensor()) {
        frame.putScalar(i, value);
        continue;
      }
      Tensor tensor = value.toTensor();
      if (tensor.shape.length > NativeBindings.MAX_RANK) {
        throw refusal("input " + i + ": expected " + inputs[i] + ", got " + tensor);
      }
      frame.putTensor(i, tensor, isChannelsLast("input", i, inputs[i], tensor));
    }
  }

  /**
   * Says how the caller lays out a value's data. For a value that the model keeps channels-last,
   * the official library passes the bytes as they are, whereas PyTorch code expects row-major
   * order. Guessing would give one of the two wrong numbers, so the caller must have said.
   *
   * @param tensor the caller's, or null for an output that the run makes
   */
  private boolean isChannelsLast(String side, int i, ValueMetadata value, Tensor tensor) {
    if (tensor != null && tensor.channelsLast) {
      return true;
    }
    long[] shape = tensor == null ? value.shape : tensor.shape;
    if (!value.isChannelsLast() || shape.length != value.shape.length) {
      return false;
    }
    // With one channel, or one pixel, both orders are the same bytes.
    if (order == null && shape[1] > 1 && Shapes.numel(shape) > shape[0] * shape[1]) {
      throw refusal(
          side + " " + i + " is channels-last, and the order of your data is not stated. Load the"
              + " model with LoadOptions.Builder.tensorOrder(AS_EXPORTED) if it lies as [N, H, W,"
              + " C], as with the official library, or with tensorOrder(ROW_MAJOR) if it lies as"
              + " [N, C, H, W]");
    }
    return order == TensorOrder.AS_EXPORTED;
  }

  /** Checks an output tensor before the run, so that a bad one leaves the model's state alone. */
  private void requireFit(int i, Tensor target) {
    ValueMetadata output = outputs[i];
    boolean shapeFits =
        output.isDynamic()
            ? output.shape.length == target.shape.length
            : Arrays.equals(output.shape, target.shape);
    if (target.dtype != output.getDType() || !shapeFits) {
      throw refusal("output " + i + ": expected " + output + ", got " + target);
    }
    if (target.isReadOnly()) {
      throw refusal("output " + i + ": the tensor's buffer is read-only");
    }
  }

  private RuntimeException refusal(String cause) {
    return new ExecutorchRuntimeException.ExecutorchInvalidArgumentException(
        metadata.getName() + ": " + cause + ". See getMethodMetadata().");
  }

  private static List<ValueMetadata> describe(long[] slots) {
    List<ValueMetadata> values = new ArrayList<>();
    for (int at = 0; at < slots.length; at += NativeBindings.SLOT_SIZE) {
      values.add(Frame.describe(slots, at));
    }
    return values;
  }
}
