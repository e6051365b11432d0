package org.pytorch.executorch;

/** Stands in for the official class. */
public final class EValue {
  private EValue() {}

  public static EValue from(Tensor tensor) {
    return new EValue();
  }
}
