package org.pytorch.executorch;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/** Runs one method of a native model, in one JNI call. The caller holds the model's lock. */
final class NativeMethod {
  final int index;
  final MethodMetadata metadata;

  private final long model;
  private final ValueMetadata[] inputs;
  private final ValueMetadata[] outputs;

  /** The inputs' slots, then the outputs'. */
  private final Frame frame;

  NativeMethod(long model, int index, String name) {
    this.model = model;
    this.index = index;
    List<ValueMetadata> in = describe(NativeBindings.describeValues(model, index, false));
    List<ValueMetadata> out = describe(NativeBindings.describeValues(model, index, true));
    metadata = new MethodMetadata(name, NativeBindings.methodBackends(model, index), in, out);
    inputs = in.toArray(new ValueMetadata[0]);
    outputs = out.toArray(new ValueMetadata[0]);
    frame = new Frame(inputs.length + outputs.length);
  }

  EValue[] run(EValue[] values) {
    try {
      putInputs(values);
      for (int i = 0; i < outputs.length; i++) {
        frame.request(inputs.length + i, outputs[i]);
      }
      NativeBindings.run(model, index, values.length, frame.slots, frame.objects);
      EValue[] results = new EValue[outputs.length];
      for (int i = 0; i < results.length; i++) {
        results[i] = frame.take(inputs.length + i);
      }
      return results;
    } finally {
      frame.clear();
    }
  }

  void runInto(EValue[] values, Tensor[] targets) {
    if (targets.length != outputs.length) {
      throw refusal("expected " + outputs.length + " output tensor(s), got " + targets.length);
    }
    try {
      putInputs(values);
      for (int i = 0; i < outputs.length; i++) {
        Tensor target = targets[i];
        if (target == null) {
          frame.skip(inputs.length + i);
        } else {
          frame.offer(inputs.length + i, requireFit(i, target));
        }
      }
      NativeBindings.run(model, index, values.length, frame.slots, frame.objects);
    } finally {
      frame.clear();
    }
  }

  void runRowsInto(EValue[] values, long firstRow, Tensor rows) {
    long[] shape = outputs.length > 0 ? outputs[0].shape : new long[0];
    if (shape.length == 0 || rows.shape.length != 2 || rows.dtype != outputs[0].getDType()) {
      throw refusal("output 0: " + rows + " cannot hold its rows");
    }
    if (rows.isReadOnly()) {
      throw refusal("output 0: the tensor's buffer is read-only");
    }
    try {
      putInputs(values);
      frame.offerRows(inputs.length, firstRow, rows);
      for (int i = 1; i < outputs.length; i++) {
        frame.skip(inputs.length + i);
      }
      NativeBindings.run(model, index, values.length, frame.slots, frame.objects);
    } finally {
      frame.clear();
    }
  }

  private void putInputs(EValue[] values) {
    if (values.length != inputs.length) {
      return; // native code refuses the count, and says which input is missing
    }
    for (int i = 0; i < values.length; i++) {
      EValue value = Objects.requireNonNull(values[i], "an input is null");
      if (value.isTensor() && value.toTensor().shape.length > NativeBindings.MAX_RANK) {
        throw refusal("input " + i + ": expected " + inputs[i] + ", got " + value.mData);
      }
      frame.put(i, value);
    }
  }

  /** Refuses before the run what it can, so that the model's state does not advance. */
  private Tensor requireFit(int i, Tensor target) {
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
    return target;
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
