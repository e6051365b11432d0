package org.pytorch.executorch;

/** Finds libetprof.so. This version is for Android. */
final class Linker {
  private Linker() {}

  static void loadLibrary() {
    System.loadLibrary("etprof");
  }
}
