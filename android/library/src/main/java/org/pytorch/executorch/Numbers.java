package org.pytorch.executorch;

import java.nio.Buffer;
import java.nio.BufferOverflowException;
import java.nio.ByteBuffer;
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
    } else if (isFloat8(dtype)) {
      Arrays.fill((byte[]) array, (byte) (bias(dtype) << fractionBits(dtype)));
    } else if (dtype == DType.INT16 || dtype == DType.UINT16) {
      Arrays.fill((short[]) array, (short) 1);
    } else if (dtype == DType.HALF) {
      Arrays.fill((short[]) array, HALF_ONE);
    } else if (dtype == DType.BFLOAT16) {
      Arrays.fill((short[]) array, BFLOAT16_ONE);
    } else if (dtype == DType.INT32 || dtype == DType.UINT32) {
      Arrays.fill((int[]) array, 1);
    } else if (dtype == DType.INT64 || dtype == DType.UINT64) {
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

  static boolean isNarrowFloat(DType dtype) {
    return dtype == DType.HALF || dtype == DType.BFLOAT16 || isFloat8(dtype);
  }

  /** Converts the bits of a narrow float, exactly. */
  static void widen(Buffer from, DType dtype, FloatBuffer to) {
    if (to.remaining() < from.remaining()) {
      throw new BufferOverflowException();
    }
    while (from.hasRemaining()) {
      if (from instanceof ByteBuffer) {
        to.put(widenFloat8(((ByteBuffer) from).get() & 0xFF, dtype));
      } else {
        int bits = ((ShortBuffer) from).get();
        to.put(dtype == DType.HALF ? widenHalf(bits) : Float.intBitsToFloat(bits << 16));
      }
    }
  }

  private static boolean isFloat8(DType dtype) {
    return dtype == DType.FLOAT8_E5M2 || dtype == DType.FLOAT8_E4M3FN || hasOneZero(dtype);
  }

  /** The code of negative zero is then the only NaN. */
  private static boolean hasOneZero(DType dtype) {
    return dtype == DType.FLOAT8_E5M2FNUZ || dtype == DType.FLOAT8_E4M3FNUZ;
  }

  private static int fractionBits(DType float8) {
    return float8 == DType.FLOAT8_E5M2 || float8 == DType.FLOAT8_E5M2FNUZ ? 2 : 3;
  }

  private static int bias(DType float8) {
    return (1 << (6 - fractionBits(float8))) - (hasOneZero(float8) ? 0 : 1);
  }

  private static float widenFloat8(int bits, DType dtype) {
    if (dtype == DType.FLOAT8_E5M2) {
      return widenHalf(bits << 8);
    }
    if (hasOneZero(dtype) ? bits == 0x80 : (bits & 0x7F) == 0x7F) {
      return Float.NaN;
    }
    int one = 1 << fractionBits(dtype);
    int exponent = (bits & 0x7F) / one;
    float fraction = (float) (bits % one + (exponent == 0 ? 0 : one)) / one;
    float size = Math.scalb(fraction, Math.max(exponent, 1) - bias(dtype));
    return bits < 0x80 ? size : -size;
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
