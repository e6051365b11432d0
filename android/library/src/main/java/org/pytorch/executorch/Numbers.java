package org.pytorch.executorch;

import java.nio.BufferOverflowException;
import java.nio.FloatBuffer;
import java.nio.ShortBuffer;
import java.util.Arrays;

/** How each type writes its numbers, where Java 8 has no word for it. */
final class Numbers {
  private static final short HALF_ONE = 0x3C00;
  private static final short BFLOAT16_ONE = 0x3F80;

  private Numbers() {}

  static void fillWithOnes(Object array, DType dtype) {
    if (dtype == DType.UINT8 || dtype == DType.INT8 || dtype == DType.BOOL) {
      Arrays.fill((byte[]) array, (byte) 1);
    } else if (dtype == DType.INT16) {
      Arrays.fill((short[]) array, (short) 1);
    } else if (dtype == DType.HALF) {
      Arrays.fill((short[]) array, HALF_ONE);
    } else if (dtype == DType.BFLOAT16) {
      Arrays.fill((short[]) array, BFLOAT16_ONE);
    } else if (dtype == DType.INT32) {
      Arrays.fill((int[]) array, 1);
    } else if (dtype == DType.INT64) {
      Arrays.fill((long[]) array, 1);
    } else if (dtype == DType.FLOAT) {
      Arrays.fill((float[]) array, 1);
    } else if (dtype == DType.DOUBLE) {
      Arrays.fill((double[]) array, 1);
    } else {
      throw new IllegalArgumentException(
          "Cannot make ones of " + dtype + ". Give its bytes to Tensor.fromRawBytes.");
    }
  }

  /** Converts HALF or BFLOAT16 bits, exactly. */
  static void widen(ShortBuffer from, DType dtype, FloatBuffer to) {
    if (to.remaining() < from.remaining()) {
      throw new BufferOverflowException();
    }
    while (from.hasRemaining()) {
      int bits = from.get();
      to.put(dtype == DType.HALF ? widenHalf(bits) : Float.intBitsToFloat(bits << 16));
    }
  }

  private static float widenHalf(int bits) {
    int sign = (bits & 0x8000) << 16;
    int exponent = (bits >> 10) & 0x1F;
    int fraction = bits & 0x3FF;
    if (exponent == 0) {
      float subnormal = fraction * 0x1p-24f;
      return sign == 0 ? subnormal : -subnormal;
    }
    int wideExponent = exponent == 0x1F ? 0xFF : exponent - 15 + 127;
    return Float.intBitsToFloat(sign | (wideExponent << 23) | (fraction << 13));
  }
}
