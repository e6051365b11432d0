package org.pytorch.executorch;

import java.io.File;

/** Stands in for the official class, which needs a phone. It computes nothing. */
public class Module {
  private Module() {}

  public static Module load(String path) {
    if (!new File(path).isFile()) {
      throw new IllegalArgumentException("Cannot load " + path);
    }
    return new Module();
  }

  public EValue[] forward(EValue... inputs) {
    return inputs;
  }
}
