package org.pytorch.executorch;

/** Finds libetprof.so. This version is for a desktop. */
final class Linker {
  private Linker() {}

  static void loadLibrary() {
    if (!BundledLibrary.load()) {
      try {
        System.loadLibrary("etprof");
      } catch (UnsatisfiedLinkError e) {
        throw new UnsatisfiedLinkError(
            e.getMessage() + ". Use the class path that `etprof classpath` prints.");
      }
    }
  }
}
