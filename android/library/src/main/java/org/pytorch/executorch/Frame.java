package org.pytorch.executorch;

import static org.pytorch.executorch.NativeBindings.FLAG_CHANNELS_LAST;
import static org.pytorch.executorch.NativeBindings.FLAG_DIRECT;
import static org.pytorch.executorch.NativeBindings.FLAG_DYNAMIC;
import static org.pytorch.executorch.NativeBindings.FLAG_INLINE;
import static org.pytorch.executorch.NativeBindings.FLAG_REQUESTED;
import static org.pytorch.executorch.NativeBindings.FLAG_ROWS;
import static org.pytorch.executorch.NativeBindings.INLINE_BYTES;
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
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * The values of one run, as they cross JNI. Each has a slot of numbers in memory that both sides
 * can address, and at most one array or buffer. Every call that native code makes back into the
 * virtual machine costs about as much as a small operator, and reaching an array takes five. So a
 * small tensor is copied through the frame itself, and a run with only such makes no call back.
 * schemas/jni.yaml lays a slot out, and jni/frame.cpp is the other side.
 */
final class Frame {
  private static final int SLOT_BYTES = 8 * SLOT_SIZE;
  private static final int ENTRY_BYTES = SLOT_BYTES + INLINE_BYTES;

  final long address;
  final Object[] objects;

  private final ByteBuffer memory;

  /** The type that the method has for each value; null for one that is no tensor. */
  private final DType[] types;

  /** For each tensor, a view of its inline bytes in that type. */
  private final Buffer[] inline;

  Frame(ValueMetadata[] inputs, ValueMetadata[] outputs) {
    int values = inputs.length + outputs.length;
    memory = ByteBuffer.allocateDirect(values * ENTRY_BYTES).order(ByteOrder.nativeOrder());
    address = NativeBindings.addressOf(memory);
    objects = new Object[values];
    types = new DType[values];
    inline = new Buffer[values];
    for (int i = 0; i < values; i++) {
      types[i] = (i < inputs.length ? inputs[i] : outputs[i - inputs.length]).getDType();
      if (types[i] != null) {
        ByteBuffer bytes = memory.duplicate().order(ByteOrder.nativeOrder());
        bytes.limit((i + 1) * ENTRY_BYTES).position(i * ENTRY_BYTES + SLOT_BYTES);
        inline[i] = types[i].primitive.view(bytes);
      }
    }
  }

  /** Puts an input that is no tensor. */
  void putScalar(int index, EValue value) {
    set(index, SLOT_KIND, value.mTypeCode);
    if (value.isInt()) {
      set(index, SLOT_BITS, value.toInt());
    } else if (value.isDouble()) {
      set(index, SLOT_BITS, Double.doubleToRawLongBits(value.toDouble()));
    } else if (value.isBool()) {
      set(index, SLOT_BITS, value.toBool() ? 1 : 0);
    } else if (value.isString()) {
      objects[index] = Utf8.encode(value.toStr());
    }
  }

  /** Puts an input whose rank is at most MAX_RANK, and whose data is laid out as said. */
  void putTensor(int index, Tensor tensor, boolean channelsLast) {
    if (offer(index, tensor, channelsLast)) {
      tensor.dtype.primitive.put(tensor.data, inline[index].clear());
    }
  }

  /**
   * Describes a tensor, which is to be read for an input or filled for an output. Returns whether
   * its data is to go through the frame.
   */
  boolean offer(int index, Tensor tensor, boolean channelsLast) {
    long bytes = tensor.dtype.elementSize();
    for (int i = 0; i < tensor.shape.length; i++) {
      set(index, SLOT_SHAPE + i, tensor.shape[i]);
      bytes *= tensor.shape[i];
    }
    boolean isDirect = tensor.data instanceof Buffer;
    boolean isInline = !isDirect && bytes <= INLINE_BYTES && tensor.dtype == types[index];
    int place = isDirect ? FLAG_DIRECT : isInline ? FLAG_INLINE : 0;
    set(index, SLOT_KIND, KIND_TENSOR);
    set(index, SLOT_FLAGS, place | (channelsLast ? FLAG_CHANNELS_LAST : 0));
    set(index, SLOT_DTYPE, tensor.dtype.jniCode);
    set(index, SLOT_BITS, bytes);
    set(index, SLOT_RANK, tensor.shape.length);
    if (!isInline) {
      objects[index] = tensor.data;
    }
    return isInline;
  }

  /** Offers a tensor of rank 2, to be filled with an output's rows from {@code firstRow} on. */
  void offerRows(int index, long firstRow, Tensor rows) {
    offer(index, rows, false);
    set(index, SLOT_FLAGS, get(index, SLOT_FLAGS) | FLAG_ROWS);
    set(index, SLOT_SHAPE + 2, firstRow);
  }

  /** After the run, finishes filling a tensor that was offered for an output. */
  void fill(int index, Tensor target) {
    if ((get(index, SLOT_FLAGS) & FLAG_INLINE) != 0) {
      target.dtype.primitive.get(inline[index].clear(), target.data);
    }
  }

  /** Asks for an output as a new value, for {@link #take}. */
  void request(int index, boolean channelsLast) {
    int flags = FLAG_REQUESTED | (channelsLast ? FLAG_CHANNELS_LAST : 0);
    if (types[index] != null) {
      flags |= FLAG_INLINE; // Native code clears it if the output turns out too large.
      set(index, SLOT_PRIMITIVE, types[index].primitive.code);
    }
    set(index, SLOT_FLAGS, flags);
  }

  /** Declines an output. */
  void skip(int index) {
    set(index, SLOT_KIND, KIND_NONE);
    set(index, SLOT_FLAGS, 0);
  }

  EValue take(int index) {
    long bits = get(index, SLOT_BITS);
    switch ((int) get(index, SLOT_KIND)) {
      case KIND_TENSOR:
        return EValue.from(takeTensor(index, (int) bits));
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

  private Tensor takeTensor(int index, int bytes) {
    long[] shape = new long[(int) get(index, SLOT_RANK)];
    for (int i = 0; i < shape.length; i++) {
      shape[i] = get(index, SLOT_SHAPE + i);
    }
    long flags = get(index, SLOT_FLAGS);
    Object array = objects[index];
    if ((flags & FLAG_INLINE) != 0) {
      Primitive primitive = types[index].primitive;
      array = primitive.newArray(bytes / primitive.bytes);
      primitive.get(inline[index].clear(), array);
    }
    DType dtype = DType.fromJniCode((int) get(index, SLOT_DTYPE));
    return new Tensor.Heap(dtype, shape, (flags & FLAG_CHANNELS_LAST) != 0, array);
  }

  /** Lets go of the caller's data. */
  void clear() {
    Arrays.fill(objects, null);
  }

  /** Reads the slot at an offset as metadata. */
  static ValueMetadata describe(long[] slots, int at) {
    int kind = (int) slots[at + SLOT_KIND];
    long flags = slots[at + SLOT_FLAGS];
    int shapeAt = at + SLOT_SHAPE;
    return new ValueMetadata(
        ValueMetadata.Kind.values()[kind],
        kind == KIND_TENSOR ? DType.fromJniCode((int) slots[at + SLOT_DTYPE]) : null,
        Arrays.copyOfRange(slots, shapeAt, shapeAt + (int) slots[at + SLOT_RANK]),
        (flags & FLAG_DYNAMIC) != 0,
        (flags & FLAG_CHANNELS_LAST) != 0);
  }

  private long get(int index, int place) {
    return memory.getLong(index * ENTRY_BYTES + 8 * place);
  }

  private void set(int index, int place, long value) {
    memory.putLong(index * ENTRY_BYTES + 8 * place, value);
  }
}
