package org.pytorch.executorch;

import java.nio.Buffer;
import java.util.Arrays;

/** Checks that a shape and its data agree. Native code relies on every tensor having passed. */
final class Shapes {
  /** Virtual machines keep a few entries of the largest array for themselves. */
  private static final int LONGEST_ARRAY = Integer.MAX_VALUE - 8;

  private Shapes() {}

  static long numel(long[] shape) {
    long product = 1;
    boolean empty = false;
    for (long size : shape) {
      if (size < 0) {
        throw new IllegalArgumentException(
            "The shape " + Arrays.toString(shape) + " has a negative size");
      } else if (size == 0) {
        empty = true;
      } else if (product > Long.MAX_VALUE / size) {
        throw tooLarge(shape);
      } else {
        product *= size;
      }
    }
    return empty ? 0 : product;
  }

  /** Returns a copy of a shape that has that many elements. */
  static long[] fit(long[] shape, int elements) {
    long[] copy = shape.clone(); // first, so that another thread cannot change what was checked
    long needed = numel(copy);
    if (needed != elements) {
      throw mismatch(copy, needed + " elements", elements + " elements");
    }
    return copy;
  }

  /** Returns a copy of a shape whose elements take that many bytes. */
  static long[] fitBytes(long[] shape, DType dtype, int bytes) {
    long[] copy = shape.clone();
    long needed = numel(copy);
    int size = dtype.elementSize();
    if (bytes % size != 0 || needed != bytes / size) {
      throw mismatch(copy, needed + " " + dtype + " elements of size " + size, bytes + " bytes");
    }
    return copy;
  }

  /** Returns how many primitives hold a tensor's data. */
  static int arrayLength(long[] shape, DType dtype) {
    long elements = numel(shape);
    if (elements > LONGEST_ARRAY / dtype.parts) {
      throw tooLarge(shape);
    }
    return (int) elements * dtype.parts;
  }

  /** Returns the length of a byte array for a header and that many elements. */
  static int byteLength(long elements, DType dtype, int header) {
    if (elements < 0 || elements > (LONGEST_ARRAY - header) / dtype.elementSize()) {
      throw new IllegalArgumentException(
          "A buffer holds 0 to 2 GiB, so not " + elements + " " + dtype + " elements");
    }
    return header + (int) elements * dtype.elementSize();
  }

  static <B extends Buffer> B requireDirect(B buffer) {
    if (!buffer.isDirect()) {
      throw new IllegalArgumentException(
          "The buffer must be direct. Make it with ByteBuffer.allocateDirect or one of"
              + " Tensor's allocate methods.");
    }
    return buffer;
  }

  private static IllegalArgumentException mismatch(long[] shape, String needed, String given) {
    return new IllegalArgumentException(
        "The shape " + Arrays.toString(shape) + " has " + needed + ", but the data has " + given);
  }

  private static IllegalArgumentException tooLarge(long[] shape) {
    return new IllegalArgumentException(
        "The shape " + Arrays.toString(shape) + " has more elements than a Java array can hold");
  }
}
