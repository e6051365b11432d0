package org.pytorch.executorch;

/** The type of a tensor's elements. */
public enum DType {
  /** Unsigned 8-bit integer. */
  UINT8(NativeBindings.DTYPE_UINT8, "uint8", Primitive.BYTE, 1),
  /** Signed 8-bit integer. */
  INT8(NativeBindings.DTYPE_INT8, "int8", Primitive.BYTE, 1),
  /** Signed 16-bit integer. */
  INT16(NativeBindings.DTYPE_INT16, "int16", Primitive.SHORT, 1),
  /** Signed 32-bit integer. */
  INT32(NativeBindings.DTYPE_INT32, "int32", Primitive.INT, 1),
  /** Signed 64-bit integer. */
  INT64(NativeBindings.DTYPE_INT64, "int64", Primitive.LONG, 1),
  /** IEEE 754 16-bit float. */
  HALF(NativeBindings.DTYPE_HALF, "float16", Primitive.SHORT, 1),
  /** 32-bit float. */
  FLOAT(NativeBindings.DTYPE_FLOAT, "float32", Primitive.FLOAT, 1),
  /** 64-bit float. */
  DOUBLE(NativeBindings.DTYPE_DOUBLE, "float64", Primitive.DOUBLE, 1),
  /** Two 16-bit floats. */
  COMPLEX_HALF(NativeBindings.DTYPE_COMPLEX_HALF, "complex32", Primitive.SHORT, 2),
  /** Two 32-bit floats. */
  COMPLEX_FLOAT(NativeBindings.DTYPE_COMPLEX_FLOAT, "complex64", Primitive.FLOAT, 2),
  /** Two 64-bit floats. */
  COMPLEX_DOUBLE(NativeBindings.DTYPE_COMPLEX_DOUBLE, "complex128", Primitive.DOUBLE, 2),
  /** One byte, 0 or 1. */
  BOOL(NativeBindings.DTYPE_BOOL, "bool", Primitive.BYTE, 1),
  /** Quantized signed 8-bit integer. */
  QINT8(NativeBindings.DTYPE_QINT8, "qint8", Primitive.BYTE, 1),
  /** Quantized unsigned 8-bit integer. */
  QUINT8(NativeBindings.DTYPE_QUINT8, "quint8", Primitive.BYTE, 1),
  /** Quantized signed 32-bit integer. */
  QINT32(NativeBindings.DTYPE_QINT32, "qint32", Primitive.INT, 1),
  /** The upper 16 bits of a 32-bit float. */
  BFLOAT16(NativeBindings.DTYPE_BFLOAT16, "bfloat16", Primitive.SHORT, 1),
  /** Two quantized 4-bit values in a byte. */
  QINT4X2(NativeBindings.DTYPE_QINT4X2, "quint4x2", Primitive.BYTE, 1),
  /** Four quantized 2-bit values in a byte. */
  QINT2X4(NativeBindings.DTYPE_QINT2X4, "quint2x4", Primitive.BYTE, 1),
  /** Eight uninterpreted bits. */
  BITS1X8(NativeBindings.DTYPE_BITS1X8, "bits1x8", Primitive.BYTE, 1),
  /** Four uninterpreted 2-bit values in a byte. */
  BITS2X4(NativeBindings.DTYPE_BITS2X4, "bits2x4", Primitive.BYTE, 1),
  /** Two uninterpreted 4-bit values in a byte. */
  BITS4X2(NativeBindings.DTYPE_BITS4X2, "bits4x2", Primitive.BYTE, 1),
  /** An uninterpreted byte. */
  BITS8(NativeBindings.DTYPE_BITS8, "bits8", Primitive.BYTE, 1),
  /** Two uninterpreted bytes. */
  BITS16(NativeBindings.DTYPE_BITS16, "bits16", Primitive.SHORT, 1),
  /** 8-bit float with 5 bits of exponent: the upper half of a HALF. */
  FLOAT8_E5M2(NativeBindings.DTYPE_FLOAT8_E5M2, "float8_e5m2", Primitive.BYTE, 1),
  /** 8-bit float with 4 bits of exponent, and no infinity. */
  FLOAT8_E4M3FN(NativeBindings.DTYPE_FLOAT8_E4M3FN, "float8_e4m3fn", Primitive.BYTE, 1),
  /** 8-bit float with 5 bits of exponent, and no infinity or negative zero. */
  FLOAT8_E5M2FNUZ(NativeBindings.DTYPE_FLOAT8_E5M2FNUZ, "float8_e5m2fnuz", Primitive.BYTE, 1),
  /** 8-bit float with 4 bits of exponent, and no infinity or negative zero. */
  FLOAT8_E4M3FNUZ(NativeBindings.DTYPE_FLOAT8_E4M3FNUZ, "float8_e4m3fnuz", Primitive.BYTE, 1),
  /** Unsigned 16-bit integer. */
  UINT16(NativeBindings.DTYPE_UINT16, "uint16", Primitive.SHORT, 1),
  /** Unsigned 32-bit integer. */
  UINT32(NativeBindings.DTYPE_UINT32, "uint32", Primitive.INT, 1),
  /** Unsigned 64-bit integer. */
  UINT64(NativeBindings.DTYPE_UINT64, "uint64", Primitive.LONG, 1);

  private static final DType[] BY_CODE = values();

  /** ExecuTorch's number for this type. It equals the ordinal. */
  public final int jniCode;

  final String torchName;

  /** What a Java array of this type's elements is made of. */
  final Primitive primitive;

  /** How many primitives make one element. */
  final int parts;

  DType(int jniCode, String torchName, Primitive primitive, int parts) {
    this.jniCode = jniCode;
    this.torchName = torchName;
    this.primitive = primitive;
    this.parts = parts;
  }

  /** Returns the size of one element, in bytes. */
  public int elementSize() {
    return primitive.bytes * parts;
  }

  /**
   * Returns the type with this {@link #jniCode}.
   *
   * @throws IllegalArgumentException if there is none
   */
  public static DType fromJniCode(int jniCode) {
    if (jniCode < 0 || jniCode >= BY_CODE.length) {
      throw new IllegalArgumentException(
          "No DType has the code " + jniCode + "; codes run from 0 to " + (BY_CODE.length - 1));
    }
    return BY_CODE[jniCode];
  }
}
