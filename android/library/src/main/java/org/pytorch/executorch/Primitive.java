package org.pytorch.executorch;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;

/** The Java types that hold tensor data, and the buffer operations that NIO repeats for each. */
enum Primitive {
  BYTE(NativeBindings.PRIMITIVE_BYTE, 1),
  SHORT(NativeBindings.PRIMITIVE_SHORT, 2),
  INT(NativeBindings.PRIMITIVE_INT, 4),
  LONG(NativeBindings.PRIMITIVE_LONG, 8),
  FLOAT(NativeBindings.PRIMITIVE_FLOAT, 4),
  DOUBLE(NativeBindings.PRIMITIVE_DOUBLE, 8);

  final int code;
  final int bytes;

  Primitive(int code, int bytes) {
    this.code = code;
    this.bytes = bytes;
  }

  Object newArray(int length) {
    switch (this) {
      case BYTE:
        return new byte[length];
      case SHORT:
        return new short[length];
      case INT:
        return new int[length];
      case LONG:
        return new long[length];
      case FLOAT:
        return new float[length];
      default:
        return new double[length];
    }
  }

  Buffer wrap(Object array) {
    switch (this) {
      case BYTE:
        return ByteBuffer.wrap((byte[]) array);
      case SHORT:
        return ShortBuffer.wrap((short[]) array);
      case INT:
        return IntBuffer.wrap((int[]) array);
      case LONG:
        return LongBuffer.wrap((long[]) array);
      case FLOAT:
        return FloatBuffer.wrap((float[]) array);
      default:
        return DoubleBuffer.wrap((double[]) array);
    }
  }

  /** Views the remaining bytes, in their order, without moving their position. */
  Buffer view(ByteBuffer data) {
    switch (this) {
      case BYTE:
        return data.slice().order(data.order());
      case SHORT:
        return data.asShortBuffer();
      case INT:
        return data.asIntBuffer();
      case LONG:
        return data.asLongBuffer();
      case FLOAT:
        return data.asFloatBuffer();
      default:
        return data.asDoubleBuffer();
    }
  }

  /** Returns the same data with a position of its own. */
  Buffer duplicate(Buffer data) {
    switch (this) {
      case BYTE:
        return ((ByteBuffer) data).duplicate().order(((ByteBuffer) data).order());
      case SHORT:
        return ((ShortBuffer) data).duplicate();
      case INT:
        return ((IntBuffer) data).duplicate();
      case LONG:
        return ((LongBuffer) data).duplicate();
      case FLOAT:
        return ((FloatBuffer) data).duplicate();
      default:
        return ((DoubleBuffer) data).duplicate();
    }
  }

  /** Puts a whole array. */
  void put(Object array, Buffer to) {
    switch (this) {
      case BYTE:
        ((ByteBuffer) to).put((byte[]) array);
        break;
      case SHORT:
        ((ShortBuffer) to).put((short[]) array);
        break;
      case INT:
        ((IntBuffer) to).put((int[]) array);
        break;
      case LONG:
        ((LongBuffer) to).put((long[]) array);
        break;
      case FLOAT:
        ((FloatBuffer) to).put((float[]) array);
        break;
      default:
        ((DoubleBuffer) to).put((double[]) array);
        break;
    }
  }

  /** Fills a whole array. */
  void get(Buffer from, Object array) {
    switch (this) {
      case BYTE:
        ((ByteBuffer) from).get((byte[]) array);
        break;
      case SHORT:
        ((ShortBuffer) from).get((short[]) array);
        break;
      case INT:
        ((IntBuffer) from).get((int[]) array);
        break;
      case LONG:
        ((LongBuffer) from).get((long[]) array);
        break;
      case FLOAT:
        ((FloatBuffer) from).get((float[]) array);
        break;
      default:
        ((DoubleBuffer) from).get((double[]) array);
        break;
    }
  }

  /** Copies what remains of {@code from}, and advances both buffers. */
  void copy(Buffer from, Buffer to) {
    switch (this) {
      case BYTE:
        ((ByteBuffer) to).put((ByteBuffer) from);
        break;
      case SHORT:
        ((ShortBuffer) to).put((ShortBuffer) from);
        break;
      case INT:
        ((IntBuffer) to).put((IntBuffer) from);
        break;
      case LONG:
        ((LongBuffer) to).put((LongBuffer) from);
        break;
      case FLOAT:
        ((FloatBuffer) to).put((FloatBuffer) from);
        break;
      default:
        ((DoubleBuffer) to).put((DoubleBuffer) from);
        break;
    }
  }
}
