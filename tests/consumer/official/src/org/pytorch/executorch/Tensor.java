package org.pytorch.executorch;

/** Stands in for the official class. */
public class Tensor {
  private Tensor() {}

  public static Tensor fromBlob(float[] data, long[] shape) {
    return new Tensor();
  }
}
