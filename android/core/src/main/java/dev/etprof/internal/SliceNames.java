package dev.etprof.internal;

import java.io.File;

/** What a method's runs are called in a system trace. */
public final class SliceNames {
  /** Android throws for a longer name. */
  private static final int MOST_CHARS = 127;

  private SliceNames() {}

  public static String of(String modelPath, String method) {
    String name = "etprof " + new File(modelPath).getName() + " " + method;
    return name.substring(0, Math.min(name.length(), MOST_CHARS));
  }
}
