package org.pytorch.executorch;

import java.nio.Buffer;
import java.nio.BufferOverflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.Arrays;

/**
 * An array of numbers with a shape. Its data is in row-major order, unless it came from {@link
 * #asChannelsLast}, or is for a channels-last value of a model that was loaded with {@link
 * LoadOptions.TensorOrder#AS_EXPORTED}.
 *
 * <p><b>Ownership.</b> A tensor holds no native resource and needs no closing. One made from an
 * array holds a copy. One made from a buffer shares the buffer's whole capacity, whatever its
 * position and limit, so refilling the buffer changes the tensor. A model's outputs belong to the
 * caller, and stay valid after later runs and after the module is destroyed.
 *
 * <p><b>Threads.</b> Any number of threads may read a tensor while none writes its data.
 *
 * <p><b>Errors.</b> Factories throw {@link IllegalArgumentException} for a negative size, for data
 * that does not match the shape, and for a buffer that is not direct or not in native order.
 * Reading the data as another type throws {@link IllegalStateException}. The {@code copyDataInto}
 * methods write at the destination's position and advance it, or throw {@link
 * BufferOverflowException} and write nothing.
 */
public abstract class Tensor {
  final DType dtype;
  final long[] shape;
  final boolean channelsLast;

  /** An array or a direct buffer of the dtype's primitive. */
  final Object data;

  Tensor(DType dtype, long[] shape, boolean channelsLast, Object data) {
    this.dtype = dtype;
    this.shape = shape;
    this.channelsLast = channelsLast;
    this.data = data;
  }

  /** Makes an INT8 tensor from a copy of the array. */
  public static Tensor fromBlob(byte[] data, long[] shape) {
    return new Heap(DType.INT8, Shapes.fit(shape, data.length), data.clone());
  }

  /** Makes an INT8 tensor that shares the direct buffer. */
  public static Tensor fromBlob(ByteBuffer data, long[] shape) {
    return share(DType.INT8, data, data.order(), shape);
  }

  /** Makes a HALF tensor from a copy of the array. Each short holds an IEEE 754 half's bits. */
  public static Tensor fromBlob(short[] data, long[] shape) {
    return new Heap(DType.HALF, Shapes.fit(shape, data.length), data.clone());
  }

  /** Makes a HALF tensor that shares the direct buffer. */
  public static Tensor fromBlob(ShortBuffer data, long[] shape) {
    return share(DType.HALF, data, data.order(), shape);
  }

  /** Makes an INT32 tensor from a copy of the array. */
  public static Tensor fromBlob(int[] data, long[] shape) {
    return new Heap(DType.INT32, Shapes.fit(shape, data.length), data.clone());
  }

  /** Makes an INT32 tensor that shares the direct buffer. */
  public static Tensor fromBlob(IntBuffer data, long[] shape) {
    return share(DType.INT32, data, data.order(), shape);
  }

  /** Makes an INT64 tensor from a copy of the array. */
  public static Tensor fromBlob(long[] data, long[] shape) {
    return new Heap(DType.INT64, Shapes.fit(shape, data.length), data.clone());
  }

  /** Makes an INT64 tensor that shares the direct buffer. */
  public static Tensor fromBlob(LongBuffer data, long[] shape) {
    return share(DType.INT64, data, data.order(), shape);
  }

  /** Makes a FLOAT tensor from a copy of the array. */
  public static Tensor fromBlob(float[] data, long[] shape) {
    return new Heap(DType.FLOAT, Shapes.fit(shape, data.length), data.clone());
  }

  /** Makes a FLOAT tensor that shares the direct buffer. */
  public static Tensor fromBlob(FloatBuffer data, long[] shape) {
    return share(DType.FLOAT, data, data.order(), shape);
  }

  /** Makes a DOUBLE tensor from a copy of the array. */
  public static Tensor fromBlob(double[] data, long[] shape) {
    return new Heap(DType.DOUBLE, Shapes.fit(shape, data.length), data.clone());
  }

  /** Makes a DOUBLE tensor that shares the direct buffer. */
  public static Tensor fromBlob(DoubleBuffer data, long[] shape) {
    return share(DType.DOUBLE, data, data.order(), shape);
  }

  /** Makes a BOOL tensor from a copy of the array. */
  public static Tensor fromBooleans(boolean[] data, long[] shape) {
    byte[] bytes = new byte[data.length];
    for (int i = 0; i < data.length; i++) {
      bytes[i] = data[i] ? (byte) 1 : 0;
    }
    return new Heap(DType.BOOL, Shapes.fit(shape, bytes.length), bytes);
  }

  /** Makes a UINT8 tensor from a copy of the array. */
  public static Tensor fromBlobUnsigned(byte[] data, long[] shape) {
    return fromRawBytes(data, shape, DType.UINT8);
  }

  /** Makes a UINT8 tensor that shares the direct buffer. */
  public static Tensor fromBlobUnsigned(ByteBuffer data, long[] shape) {
    return share(DType.UINT8, data, data.order(), shape);
  }

  /** Makes a tensor of any type from a copy of its little-endian bytes. */
  public static Tensor fromRawBytes(byte[] data, long[] shape, DType dtype) {
    return copyOf(ByteBuffer.wrap(data).order(ByteOrder.LITTLE_ENDIAN), shape, dtype);
  }

  /**
   * Makes a tensor of any type that shares the direct buffer. The bytes are taken as little-endian,
   * whatever the buffer's {@code order()}.
   */
  public static Tensor fromRawBuffer(ByteBuffer data, long[] shape, DType dtype) {
    ByteBuffer whole = Shapes.requireDirect(data).duplicate().order(ByteOrder.LITTLE_ENDIAN);
    whole.clear();
    long[] fitted = Shapes.fitBytes(shape, dtype, whole.capacity());
    return new Direct(dtype, fitted, false, dtype.primitive.view(whole));
  }

  /** Makes a tensor of zeros, of any type. */
  public static Tensor zeros(long[] shape, DType dtype) {
    long[] copy = shape.clone();
    return new Heap(dtype, copy, dtype.primitive.newArray(Shapes.arrayLength(copy, dtype)));
  }

  /**
   * Makes a tensor of ones.
   *
   * @throws IllegalArgumentException if the type is complex, quantized or uninterpreted
   */
  public static Tensor ones(long[] shape, DType dtype) {
    Tensor tensor = zeros(shape, dtype);
    Numbers.fillWithOnes(tensor.data, dtype);
    return tensor;
  }

  /** Allocates a direct buffer of that many bytes, in native order. */
  public static ByteBuffer allocateByteBuffer(int numElements) {
    return allocate(numElements, DType.INT8);
  }

  /** Allocates a direct buffer of that many halves, in native order. */
  public static ShortBuffer allocateHalfBuffer(int numElements) {
    return allocate(numElements, DType.HALF).asShortBuffer();
  }

  /** Allocates a direct buffer of that many ints, in native order. */
  public static IntBuffer allocateIntBuffer(int numElements) {
    return allocate(numElements, DType.INT32).asIntBuffer();
  }

  /** Allocates a direct buffer of that many longs, in native order. */
  public static LongBuffer allocateLongBuffer(int numElements) {
    return allocate(numElements, DType.INT64).asLongBuffer();
  }

  /** Allocates a direct buffer of that many floats, in native order. */
  public static FloatBuffer allocateFloatBuffer(int numElements) {
    return allocate(numElements, DType.FLOAT).asFloatBuffer();
  }

  /** Allocates a direct buffer of that many doubles, in native order. */
  public static DoubleBuffer allocateDoubleBuffer(int numElements) {
    return allocate(numElements, DType.DOUBLE).asDoubleBuffer();
  }

  /**
   * Returns the number of elements that a shape has: 1 for an empty shape.
   *
   * @throws IllegalArgumentException if a size is negative or the product overflows
   */
  public static long numel(long[] shape) {
    return Shapes.numel(shape);
  }

  /** Returns the number of elements. */
  public long numel() {
    return Shapes.numel(shape);
  }

  /** Returns a copy of the shape. */
  public long[] shape() {
    return shape.clone();
  }

  /** Returns the type of the elements. */
  public DType dtype() {
    return dtype;
  }

  /** Returns {@code dtype().jniCode}. */
  public int dtypeJniCode() {
    return dtype.jniCode;
  }

  /**
   * Returns a tensor that shares this one's data and shape, such as {@code [N, C, H, W]}, and takes
   * the data to be laid out with the channels last, as {@code [N, H, W, C]}. That is how a camera
   * delivers pixels. Its getters return the data as it is laid out.
   *
   * <p>Any model takes either layout; one exported channels-last takes this one without reordering.
   *
   * @throws IllegalStateException unless the tensor has 4 or 5 dimensions
   */
  public Tensor asChannelsLast() {
    if (shape.length != 4 && shape.length != 5) {
      throw new IllegalStateException("Channels-last needs 4 or 5 dimensions, but this is " + this);
    }
    return data instanceof Buffer
        ? new Direct(dtype, shape, true, (Buffer) data)
        : new Heap(dtype, shape, true, data);
  }

  /** Returns whether this tensor came from {@link #asChannelsLast}, or is such an output. */
  public boolean isChannelsLast() {
    return channelsLast;
  }

  /** Returns a copy of an INT8 tensor's data. */
  public byte[] getDataAsByteArray() {
    require(DType.INT8);
    return (byte[]) copyToArray();
  }

  /** Returns a copy of an INT16 tensor's data, or of the bits of a UINT16, HALF or BFLOAT16. */
  public short[] getDataAsShortArray() {
    requireShorts();
    return (short[]) copyToArray();
  }

  /** Returns a copy of an INT32 tensor's data, or of the bits of a UINT32 one. */
  public int[] getDataAsIntArray() {
    requireEither(DType.INT32, DType.UINT32);
    return (int[]) copyToArray();
  }

  /** Returns a copy of an INT64 tensor's data, or of the bits of a UINT64 one. */
  public long[] getDataAsLongArray() {
    requireEither(DType.INT64, DType.UINT64);
    return (long[]) copyToArray();
  }

  /** Returns a copy of a DOUBLE tensor's data. */
  public double[] getDataAsDoubleArray() {
    require(DType.DOUBLE);
    return (double[]) copyToArray();
  }

  /** Returns a copy of a UINT8 tensor's data. Use {@code b & 0xFF} for an element's value. */
  public byte[] getDataAsUnsignedByteArray() {
    require(DType.UINT8);
    return (byte[]) copyToArray();
  }

  /** Returns a copy of a FLOAT tensor's data, or a HALF, BFLOAT16 or FLOAT8 one's, widened. */
  public float[] getDataAsFloatArray() {
    if (dtype == DType.FLOAT) {
      return (float[]) copyToArray();
    }
    float[] floats = new float[view().capacity()];
    copyDataInto(FloatBuffer.wrap(floats));
    return floats;
  }

  /** Returns a copy of a BOOL tensor's data. */
  public boolean[] getDataAsBooleanArray() {
    require(DType.BOOL);
    ByteBuffer bytes = (ByteBuffer) view();
    boolean[] values = new boolean[bytes.capacity()];
    for (int i = 0; i < values.length; i++) {
      values[i] = bytes.get(i) != 0;
    }
    return values;
  }

  /** Returns a copy of the data of a tensor of any type, as little-endian bytes. */
  public byte[] getRawBytes() {
    byte[] bytes = new byte[Shapes.byteLength(numel(), dtype, 0)];
    copyTo(dtype.primitive.view(ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN)));
    return bytes;
  }

  /**
   * Returns the very buffer that was given to {@code fromBlob} or {@code fromBlobUnsigned}. For any
   * other tensor it is a new typed buffer, such as a {@link FloatBuffer}, over the data itself, at
   * position 0, and direct only if the tensor was made from a buffer. Writing to it changes the
   * tensor.
   */
  public Buffer getRawDataBuffer() {
    return view();
  }

  /** Puts what {@link #getDataAsByteArray} would return. */
  public void copyDataInto(ByteBuffer destination) {
    require(DType.INT8);
    copyTo(destination);
  }

  /** Puts what {@link #getDataAsShortArray} would return. */
  public void copyDataInto(ShortBuffer destination) {
    requireShorts();
    copyTo(destination);
  }

  /** Puts what {@link #getDataAsIntArray} would return. */
  public void copyDataInto(IntBuffer destination) {
    requireEither(DType.INT32, DType.UINT32);
    copyTo(destination);
  }

  /** Puts what {@link #getDataAsLongArray} would return. */
  public void copyDataInto(LongBuffer destination) {
    requireEither(DType.INT64, DType.UINT64);
    copyTo(destination);
  }

  /** Puts what {@link #getDataAsDoubleArray} would return. */
  public void copyDataInto(DoubleBuffer destination) {
    require(DType.DOUBLE);
    copyTo(destination);
  }

  /** Puts what {@link #getDataAsFloatArray} would return. */
  public void copyDataInto(FloatBuffer destination) {
    if (Numbers.isNarrowFloat(dtype)) {
      Numbers.widen(view(), dtype, destination);
    } else {
      require(DType.FLOAT);
      copyTo(destination);
    }
  }

  /** Puts what {@link #getDataAsUnsignedByteArray} would return. */
  public void copyDataIntoUnsigned(ByteBuffer destination) {
    require(DType.UINT8);
    copyTo(destination);
  }

  /**
   * Serialises this tensor as the official library does, big-endian: the dtype's code and the rank
   * in a byte each, each size in 4 bytes, then the elements.
   *
   * @throws IllegalArgumentException if the tensor is channels-last, or its type is none of UINT8,
   *     INT8, INT32, INT64, HALF, FLOAT and DOUBLE
   */
  public byte[] toByteArray() {
    return Serialization.write(this, 0).array();
  }

  /**
   * Reads what {@link #toByteArray} wrote.
   *
   * @throws IllegalArgumentException if the bytes are empty or not a tensor
   * @throws java.nio.BufferUnderflowException if they end inside the header
   */
  public static Tensor fromByteArray(byte[] bytes) {
    return Serialization.readTensor(Serialization.open(bytes));
  }

  @Override
  public String toString() {
    return "Tensor(" + Arrays.toString(shape) + ", dtype=torch." + dtype.torchName + ")";
  }

  /** Returns a new buffer over all of the data. */
  abstract Buffer view();

  boolean isReadOnly() {
    return data instanceof Buffer && ((Buffer) data).isReadOnly();
  }

  void copyTo(Buffer destination) {
    if (data instanceof Buffer) {
      dtype.primitive.copy(view(), destination);
    } else {
      dtype.primitive.put(data, destination); // Android copies from an array in bulk
    }
  }

  /** Makes a tensor from the remaining bytes, in their order. */
  static Tensor copyOf(ByteBuffer bytes, long[] shape, DType dtype) {
    Tensor tensor = zeros(Shapes.fitBytes(shape, dtype, bytes.remaining()), dtype);
    dtype.primitive.copy(dtype.primitive.view(bytes), tensor.view());
    return tensor;
  }

  private Object copyToArray() {
    Buffer source = view();
    Object array = dtype.primitive.newArray(source.capacity());
    dtype.primitive.get(source, array);
    return array;
  }

  private void require(DType expected) {
    if (dtype != expected) {
      throw new IllegalStateException(
          "Cannot read " + this + " as " + expected + ". Check dtype(), or use getRawBytes().");
    }
  }

  private void requireEither(DType signed, DType unsigned) {
    if (dtype != unsigned) {
      require(signed);
    }
  }

  private void requireShorts() {
    if (dtype != DType.INT16 && dtype != DType.UINT16 && dtype != DType.BFLOAT16) {
      require(DType.HALF);
    }
  }

  private static Tensor share(DType dtype, Buffer data, ByteOrder order, long[] shape) {
    Shapes.requireDirect(data);
    if (order != ByteOrder.nativeOrder()) {
      throw new IllegalArgumentException(
          "The buffer must be in native byte order. Call order(ByteOrder.nativeOrder()) on it.");
    }
    return new Blob(dtype, Shapes.fit(shape, data.capacity()), data);
  }

  private static ByteBuffer allocate(int numElements, DType dtype) {
    int bytes = Shapes.byteLength(numElements, dtype, 0);
    return ByteBuffer.allocateDirect(bytes).order(ByteOrder.nativeOrder());
  }

  /** Takes ownership of the shape and of the array. */
  static final class Heap extends Tensor {
    Heap(DType dtype, long[] shape, Object array) {
      this(dtype, shape, false, array);
    }

    Heap(DType dtype, long[] shape, boolean channelsLast, Object array) {
      super(dtype, shape, channelsLast, array);
    }

    @Override
    Buffer view() {
      return dtype.primitive.wrap(data);
    }
  }

  private static class Direct extends Tensor {
    Direct(DType dtype, long[] shape, boolean channelsLast, Buffer buffer) {
      super(dtype, shape, channelsLast, buffer);
    }

    @Override
    Buffer view() {
      return dtype.primitive.duplicate((Buffer) data).clear();
    }
  }

  /** Its buffer is the caller's own object. */
  private static final class Blob extends Direct {
    Blob(DType dtype, long[] shape, Buffer buffer) {
      super(dtype, shape, false, buffer);
    }

    @Override
    public Buffer getRawDataBuffer() {
      return (Buffer) data;
    }
  }
}
