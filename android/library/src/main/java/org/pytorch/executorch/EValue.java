package org.pytorch.executorch;

import java.util.Objects;

/**
 * An input or output of a method: a tensor, a number, a boolean, a string or nothing.
 *
 * <p>Immutable, apart from a tensor's data. Each {@code to...} method throws {@link
 * IllegalStateException} for a value of another kind.
 */
public final class EValue {
  private static final String[] KIND_NAMES = {"None", "Tensor", "String", "Double", "Int", "Bool"};

  /** The kind: 0 None, 1 Tensor, 2 String, 3 Double, 4 Int, 5 Bool. Prefer the {@code is} tests. */
  public final int mTypeCode;

  /** The tensor, string or boxed value; null for None. Prefer the {@code to} methods. */
  public final Object mData;

  private EValue(int typeCode, Object data) {
    this.mTypeCode = typeCode;
    this.mData = data;
  }

  /** Returns the value for an optional input that is left out. */
  public static EValue optionalNone() {
    return new EValue(NativeBindings.KIND_NONE, null);
  }

  /** Wraps a tensor, without copying it. */
  public static EValue from(Tensor tensor) {
    return new EValue(NativeBindings.KIND_TENSOR, Objects.requireNonNull(tensor, "tensor"));
  }

  /** Wraps a boolean. */
  public static EValue from(boolean value) {
    return new EValue(NativeBindings.KIND_BOOL, value);
  }

  /** Wraps an integer. */
  public static EValue from(long value) {
    return new EValue(NativeBindings.KIND_INT, value);
  }

  /** Wraps a floating-point number. */
  public static EValue from(double value) {
    return new EValue(NativeBindings.KIND_DOUBLE, value);
  }

  /** Wraps a string. */
  public static EValue from(String value) {
    return new EValue(NativeBindings.KIND_STRING, Objects.requireNonNull(value, "value"));
  }

  /** Returns whether this holds nothing. */
  public boolean isNone() {
    return mTypeCode == NativeBindings.KIND_NONE;
  }

  /** Returns whether this holds a tensor. */
  public boolean isTensor() {
    return mTypeCode == NativeBindings.KIND_TENSOR;
  }

  /** Returns whether this holds a boolean. */
  public boolean isBool() {
    return mTypeCode == NativeBindings.KIND_BOOL;
  }

  /** Returns whether this holds an integer. */
  public boolean isInt() {
    return mTypeCode == NativeBindings.KIND_INT;
  }

  /** Returns whether this holds a floating-point number. */
  public boolean isDouble() {
    return mTypeCode == NativeBindings.KIND_DOUBLE;
  }

  /** Returns whether this holds a string. */
  public boolean isString() {
    return mTypeCode == NativeBindings.KIND_STRING;
  }

  /** Returns the tensor itself, not a copy. */
  public Tensor toTensor() {
    return (Tensor) as(NativeBindings.KIND_TENSOR);
  }

  /** Returns the boolean. */
  public boolean toBool() {
    return (Boolean) as(NativeBindings.KIND_BOOL);
  }

  /** Returns the integer. */
  public long toInt() {
    return (Long) as(NativeBindings.KIND_INT);
  }

  /** Returns the floating-point number. */
  public double toDouble() {
    return (Double) as(NativeBindings.KIND_DOUBLE);
  }

  /** Returns the string. */
  public String toStr() {
    return (String) as(NativeBindings.KIND_STRING);
  }

  /**
   * Serialises this value as the official library does, big-endian: {@link #mTypeCode} in a byte,
   * then a tensor as in {@link Tensor#toByteArray}, a string as a 4-byte length and UTF-8, a number
   * in 8 bytes, or a boolean in one.
   */
  public byte[] toByteArray() {
    return Serialization.write(this);
  }

  /**
   * Reads what {@link #toByteArray} wrote.
   *
   * @throws IllegalArgumentException if the bytes are empty or not a value
   * @throws java.nio.BufferUnderflowException if they end inside a header or a number
   */
  public static EValue fromByteArray(byte[] bytes) {
    return Serialization.readValue(Serialization.open(bytes));
  }

  @Override
  public String toString() {
    return "EValue(" + (isNone() ? "None" : mData) + ")";
  }

  private Object as(int kind) {
    if (mTypeCode != kind) {
      throw new IllegalStateException(
          "Expected EValue type " + KIND_NAMES[kind] + ", actual type " + KIND_NAMES[mTypeCode]);
    }
    return mData;
  }
}
