package org.pytorch.executorch;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * The short way across JNI, for a method whose values are all small tensors of a fixed shape: Java
 * copies them through one direct buffer, so native code never calls back into the virtual machine.
 * A model evicts the code of those calls from the caches, which makes them dearer than a second
 * copy. Whatever does not fit exactly goes through a {@link Frame}, which also explains faults.
 * jni/stage.cpp is the other side.
 */
final class Stage {
  private static final int MOST_BYTES = 16 << 10;

  final long address;
  private final Place[] inputs;
  private final Place[] outputs;

  private Stage(ByteBuffer memory, long address, ValueMetadata[] in, ValueMetadata[] out) {
    this.address = address;
    inputs = divide(memory, in);
    outputs = divide(memory, out);
  }

  /** Returns null if the method does not suit. */
  static Stage create(ValueMetadata[] inputs, ValueMetadata[] outputs) {
    long bytes = room(inputs) + room(outputs);
    if (bytes > MOST_BYTES) {
      return null;
    }
    ByteBuffer memory = ByteBuffer.allocateDirect((int) bytes);
    long address = NativeBindings.bufferAddress(memory);
    return address == 0 ? null : new Stage(memory, address, inputs, outputs);
  }

  /** Copies the inputs in, and returns whether they all fit. */
  boolean put(EValue[] values) {
    if (values.length != inputs.length) {
      return false;
    }
    for (int i = 0; i < inputs.length; i++) {
      EValue value = values[i];
      if (value == null || !value.isTensor() || !inputs[i].fits((Tensor) value.mData)) {
        return false;
      }
      inputs[i].copyFrom(((Tensor) value.mData).data);
    }
    return true;
  }

  /** Returns copies of the outputs. */
  EValue[] take() {
    EValue[] results = new EValue[outputs.length];
    for (int i = 0; i < results.length; i++) {
      Place place = outputs[i];
      Object array = place.dtype.primitive.newArray(place.buffer.capacity());
      place.copyTo(array);
      results[i] = EValue.from(new Tensor.Heap(place.dtype, place.shape, array));
    }
    return results;
  }

  /** Returns whether {@link #fill} can take these, of which there is one for each output. */
  boolean canFill(Tensor[] targets) {
    for (int i = 0; i < outputs.length; i++) {
      if (targets[i] == null || !outputs[i].fits(targets[i])) {
        return false;
      }
    }
    return true;
  }

  void fill(Tensor[] targets) {
    for (int i = 0; i < outputs.length; i++) {
      outputs[i].copyTo(targets[i].data);
    }
  }

  /** Returns more than MOST_BYTES if a value does not suit. */
  private static long room(ValueMetadata[] values) {
    long total = 0;
    for (ValueMetadata value : values) {
      total += !value.isTensor() || value.isDynamic() ? MOST_BYTES + 1 : padded(size(value));
    }
    return total;
  }

  /** Stops counting above MOST_BYTES, since a damaged model may claim any shape. */
  private static int size(ValueMetadata tensor) {
    long bytes = tensor.getDType().elementSize();
    for (long size : tensor.shape) {
      if (size < 0 || size > MOST_BYTES || bytes * size > MOST_BYTES) {
        return MOST_BYTES + 1;
      }
      bytes *= size;
    }
    return (int) bytes;
  }

  private static int padded(int bytes) {
    int unit = NativeBindings.STAGE_ALIGNMENT;
    return (bytes + unit - 1) / unit * unit;
  }

  /** Gives each tensor the next part of the memory. */
  private static Place[] divide(ByteBuffer memory, ValueMetadata[] tensors) {
    Place[] places = new Place[tensors.length];
    for (int i = 0; i < places.length; i++) {
      ByteBuffer part = memory.slice().order(ByteOrder.nativeOrder());
      part.limit(size(tensors[i]));
      places[i] = new Place(tensors[i], part);
      memory.position(memory.position() + padded(part.limit()));
    }
    return places;
  }

  private static final class Place {
    final DType dtype;
    final long[] shape;

    /** Also keeps the memory alive. */
    final Buffer buffer;

    Place(ValueMetadata tensor, ByteBuffer bytes) {
      dtype = tensor.getDType();
      shape = tensor.shape;
      buffer = dtype.primitive.view(bytes);
    }

    /** Arrays only: Android may copy between typed buffers one element at a time. */
    boolean fits(Tensor tensor) {
      return tensor instanceof Tensor.Heap
          && tensor.dtype == dtype
          && !tensor.channelsLast
          && Arrays.equals(tensor.shape, shape);
    }

    void copyFrom(Object array) {
      dtype.primitive.put(array, buffer.clear());
    }

    void copyTo(Object array) {
      dtype.primitive.get(buffer.clear(), array);
    }
  }
}
