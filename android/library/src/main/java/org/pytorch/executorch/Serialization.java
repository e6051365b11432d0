package org.pytorch.executorch;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/** The official library's byte format for tensors and values. Everything is big-endian. */
final class Serialization {
  private static final List<DType> TYPES =
      Arrays.asList(
          DType.UINT8, DType.INT8, DType.INT32, DType.INT64, DType.HALF, DType.FLOAT, DType.DOUBLE);

  private Serialization() {}

  /** Leaves {@code lead} bytes free before the tensor. */
  static ByteBuffer write(Tensor tensor, int lead) {
    requireKnown(tensor.dtype);
    if (tensor.channelsLast || tensor.shape.length > Byte.MAX_VALUE) {
      throw cannotStore(tensor);
    }
    int header = lead + 2 + 4 * tensor.shape.length;
    ByteBuffer out = ByteBuffer.allocate(Shapes.byteLength(tensor.numel(), tensor.dtype, header));
    out.position(lead);
    out.put((byte) tensor.dtype.jniCode).put((byte) tensor.shape.length);
    for (long size : tensor.shape) {
      if (size > Integer.MAX_VALUE) {
        throw cannotStore(tensor);
      }
      out.putInt((int) size);
    }
    tensor.copyTo(tensor.dtype.primitive.view(out));
    return out;
  }

  static byte[] write(EValue value) {
    byte kind = (byte) value.mTypeCode;
    switch (value.mTypeCode) {
      case NativeBindings.KIND_TENSOR:
        return write(value.toTensor(), 1).put(0, kind).array();
      case NativeBindings.KIND_STRING:
        byte[] text = Utf8.encode(value.toStr());
        return ByteBuffer.allocate(5 + text.length).put(kind).putInt(text.length).put(text).array();
      case NativeBindings.KIND_DOUBLE:
        return ByteBuffer.allocate(9).put(kind).putDouble(value.toDouble()).array();
      case NativeBindings.KIND_INT:
        return ByteBuffer.allocate(9).put(kind).putLong(value.toInt()).array();
      case NativeBindings.KIND_BOOL:
        return new byte[] {kind, value.toBool() ? (byte) 1 : 0};
      default:
        return new byte[] {kind};
    }
  }

  static ByteBuffer open(byte[] bytes) {
    if (bytes.length == 0) {
      throw new IllegalArgumentException("The array is empty. Pass what toByteArray() returned.");
    }
    return ByteBuffer.wrap(bytes);
  }

  static Tensor readTensor(ByteBuffer in) {
    DType dtype = requireKnown(DType.fromJniCode(in.get()));
    long[] shape = new long[requireCount(in.get(), "rank")];
    for (int i = 0; i < shape.length; i++) {
      shape[i] = in.getInt();
    }
    return Tensor.copyOf(in, shape, dtype);
  }

  static EValue readValue(ByteBuffer in) {
    int kind = in.get();
    switch (kind) {
      case NativeBindings.KIND_NONE:
        return EValue.optionalNone();
      case NativeBindings.KIND_TENSOR:
        return EValue.from(readTensor(in));
      case NativeBindings.KIND_STRING:
        return EValue.from(readString(in));
      case NativeBindings.KIND_DOUBLE:
        return EValue.from(in.getDouble());
      case NativeBindings.KIND_INT:
        return EValue.from(in.getLong());
      case NativeBindings.KIND_BOOL:
        return EValue.from(in.get() != 0);
      default:
        throw new IllegalArgumentException("Unknown kind of value " + kind + "; expected 0 to 5");
    }
  }

  private static String readString(ByteBuffer in) {
    int length = requireCount(in.getInt(), "string length");
    if (length > in.remaining()) {
      throw new IllegalArgumentException(
          "The string has " + length + " bytes, but only " + in.remaining() + " follow");
    }
    byte[] text = new byte[length];
    in.get(text);
    return Utf8.decode(text);
  }

  private static int requireCount(int count, String what) {
    if (count < 0) {
      throw new IllegalArgumentException("The " + what + " is negative: " + count);
    }
    return count;
  }

  private static DType requireKnown(DType dtype) {
    if (!TYPES.contains(dtype)) {
      throw new IllegalArgumentException(
          "The byte format holds " + TYPES + ", not " + dtype + ". Use getRawBytes().");
    }
    return dtype;
  }

  private static IllegalArgumentException cannotStore(Tensor tensor) {
    return new IllegalArgumentException(
        "The byte format cannot hold the shape or layout of " + tensor + ". Use getRawBytes().");
  }
}
