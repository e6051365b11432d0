package org.pytorch.executorch;

import static org.pytorch.executorch.NativeBindings.FLAG_CHANNELS_LAST;
import static org.pytorch.executorch.NativeBindings.FLAG_DIRECT;
import static org.pytorch.executorch.NativeBindings.FLAG_DYNAMIC;
import static org.pytorch.executorch.NativeBindings.FLAG_REQUESTED;
import static org.pytorch.executorch.NativeBindings.FLAG_ROWS;
import static org.pytorch.executorch.NativeBindings.KIND_BOOL;
import static org.pytorch.executorch.NativeBindings.KIND_DOUBLE;
import static org.pytorch.executorch.NativeBindings.KIND_INT;
import static org.pytorch.executorch.NativeBindings.KIND_NONE;
import static org.pytorch.executorch.NativeBindings.KIND_STRING;
import static org.pytorch.executorch.NativeBindings.KIND_TENSOR;
import static org.pytorch.executorch.NativeBindings.SLOT_BITS;
import static org.pytorch.executorch.NativeBindings.SLOT_DTYPE;
import static org.pytorch.executorch.NativeBindings.SLOT_FLAGS;
import static org.pytorch.executorch.NativeBindings.SLOT_KIND;
import static org.pytorch.executorch.NativeBindings.SLOT_PRIMITIVE;
import static org.pytorch.executorch.NativeBindings.SLOT_RANK;
import static org.pytorch.executorch.NativeBindings.SLOT_SHAPE;
import static org.pytorch.executorch.NativeBindings.SLOT_SIZE;

import java.nio.Buffer;
import java.util.Arrays;

/**
 * The values of one run, as they cross JNI: each is a slot of numbers and at most one array or
 * buffer. Reading Java objects from native code costs a JNI call for each field; this costs none.
 * schemas/jni.yaml lays a slot out, and jni/frame.cpp is the other side.
 */
final class Frame {
  final long[] slots;
  final Object[] objects;

  Frame(int values) {
    slots = new long[values * SLOT_SIZE];
    objects = new Object[values];
  }

  /** Puts an input, whose rank is at most MAX_RANK. */
  void put(int index, EValue value) {
    int at = index * SLOT_SIZE;
    slots[at + SLOT_KIND] = value.mTypeCode;
    if (value.isTensor()) {
      offer(index, value.toTensor());
    } else if (value.isInt()) {
      slots[at + SLOT_BITS] = value.toInt();
    } else if (value.isDouble()) {
      slots[at + SLOT_BITS] = Double.doubleToRawLongBits(value.toDouble());
    } else if (value.isBool()) {
      slots[at + SLOT_BITS] = value.toBool() ? 1 : 0;
    } else if (value.isString()) {
      objects[index] = Utf8.encode(value.toStr());
    }
  }

  /** Lends a tensor's data, to be read for an input or filled for an output. */
  void offer(int index, Tensor tensor) {
    int at = index * SLOT_SIZE;
    long bytes = tensor.dtype.elementSize();
    for (int i = 0; i < tensor.shape.length; i++) {
      slots[at + SLOT_SHAPE + i] = tensor.shape[i];
      bytes *= tensor.shape[i];
    }
    slots[at + SLOT_KIND] = KIND_TENSOR;
    slots[at + SLOT_FLAGS] =
        (tensor.channelsLast ? FLAG_CHANNELS_LAST : 0)
            | (tensor.data instanceof Buffer ? FLAG_DIRECT : 0);
    slots[at + SLOT_DTYPE] = tensor.dtype.jniCode;
    slots[at + SLOT_BITS] = bytes;
    slots[at + SLOT_RANK] = tensor.shape.length;
    objects[index] = tensor.data;
  }

  /** Lends a tensor of rank 2, to be filled with an output's rows from {@code firstRow} on. */
  void offerRows(int index, long firstRow, Tensor rows) {
    offer(index, rows);
    slots[index * SLOT_SIZE + SLOT_FLAGS] |= FLAG_ROWS;
    slots[index * SLOT_SIZE + SLOT_SHAPE + 2] = firstRow;
  }

  /** Asks for an output as a new value, for {@link #take}. */
  void request(int index, ValueMetadata output) {
    int at = index * SLOT_SIZE;
    slots[at + SLOT_FLAGS] = FLAG_REQUESTED;
    if (output.isTensor()) {
      slots[at + SLOT_PRIMITIVE] = output.getDType().primitive.code;
    }
  }

  /** Declines an output. */
  void skip(int index) {
    slots[index * SLOT_SIZE + SLOT_KIND] = KIND_NONE;
    slots[index * SLOT_SIZE + SLOT_FLAGS] = 0;
  }

  EValue take(int index) {
    int at = index * SLOT_SIZE;
    long bits = slots[at + SLOT_BITS];
    switch ((int) slots[at + SLOT_KIND]) {
      case KIND_TENSOR:
        DType dtype = DType.fromJniCode((int) slots[at + SLOT_DTYPE]);
        return EValue.from(new Tensor.Heap(dtype, shape(slots, at), objects[index]));
      case KIND_STRING:
        return EValue.from(Utf8.decode((byte[]) objects[index]));
      case KIND_DOUBLE:
        return EValue.from(Double.longBitsToDouble(bits));
      case KIND_INT:
        return EValue.from(bits);
      case KIND_BOOL:
        return EValue.from(bits != 0);
      default:
        return EValue.optionalNone();
    }
  }

  /** Lets go of the caller's data. */
  void clear() {
    Arrays.fill(objects, null);
  }

  /** Reads the slot at an offset as metadata. */
  static ValueMetadata describe(long[] slots, int at) {
    int kind = (int) slots[at + SLOT_KIND];
    long flags = slots[at + SLOT_FLAGS];
    return new ValueMetadata(
        ValueMetadata.Kind.values()[kind],
        kind == KIND_TENSOR ? DType.fromJniCode((int) slots[at + SLOT_DTYPE]) : null,
        shape(slots, at),
        (flags & FLAG_DYNAMIC) != 0,
        (flags & FLAG_CHANNELS_LAST) != 0);
  }

  private static long[] shape(long[] slots, int at) {
    int first = at + SLOT_SHAPE;
    return Arrays.copyOfRange(slots, first, first + (int) slots[at + SLOT_RANK]);
  }
}
