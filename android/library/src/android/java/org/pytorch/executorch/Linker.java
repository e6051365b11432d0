package org.pytorch.executorch;

/** Finds libetprof.so. This is Android's twin. */
final class Linker {
  private Linker() {}

  static void loadLibrary() {
    System.loadLibrary("etprof");
  }
}
