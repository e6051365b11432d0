package org.pytorch.executorch;

import java.util.Arrays;

/** One input or output of a method, as it was exported. Immutable. */
public final class ValueMetadata {
  /** What sort of value it is. */
  public enum Kind {
    /** An optional value that was left out. */
    NONE,
    /** A tensor. */
    TENSOR,
    /** A string. */
    STRING,
    /** A floating-point number. */
    DOUBLE,
    /** An integer. */
    INT,
    /** A boolean. */
    BOOL,
    /** Something that an {@link EValue} cannot hold, such as a list. */
    OTHER
  }

  private final Kind kind;
  private final DType dtype;
  final long[] shape;
  private final boolean dynamic;
  private final boolean channelsLast;

  ValueMetadata(Kind kind, DType dtype, long[] shape, boolean dynamic, boolean channelsLast) {
    this.kind = kind;
    this.dtype = dtype;
    this.shape = shape;
    this.dynamic = dynamic;
    this.channelsLast = channelsLast;
  }

  /** Returns what sort of value it is. */
  public Kind getKind() {
    return kind;
  }

  /** Returns whether it is a tensor. */
  public boolean isTensor() {
    return kind == Kind.TENSOR;
  }

  /** Returns a tensor's type, or null for other kinds. */
  public DType getDType() {
    return dtype;
  }

  /** Returns a tensor's shape, with each dynamic size at its largest; empty for other kinds. */
  public long[] getShape() {
    return shape.clone();
  }

  /** Returns whether a tensor's shape may differ from run to run, up to {@link #getShape}. */
  public boolean isDynamic() {
    return dynamic;
  }

  /** Returns whether the model keeps this tensor {@linkplain Tensor#asChannelsLast that way}. */
  public boolean isChannelsLast() {
    return channelsLast;
  }

  @Override
  public String toString() {
    return isTensor() ? dtype + Arrays.toString(shape) : kind.toString();
  }
}
