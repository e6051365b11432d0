package org.pytorch.executorch;

/** Loads libetprof.so once, and refuses one that was not built with these classes. */
final class NativeLibrary {
  private static volatile boolean loaded;
  private static UnsatisfiedLinkError failure;

  private NativeLibrary() {}

  static boolean isLoaded() {
    return loaded;
  }

  /** Throws UnsatisfiedLinkError, each time, if the first attempt failed. */
  static void load() {
    if (!loaded) {
      loadOnce();
    }
  }

  private static synchronized void loadOnce() {
    if (!loaded && failure == null) {
      try {
        Linker.loadLibrary();
        requireSameBuild(NativeBindings.libraryBuild);
        loaded = true;
      } catch (UnsatisfiedLinkError e) {
        failure = e;
      }
    }
    if (failure != null) {
      UnsatisfiedLinkError error =
          new UnsatisfiedLinkError("Cannot load libetprof.so: " + failure.getMessage());
      error.initCause(failure);
      throw error;
    }
  }

  private static void requireSameBuild(String libraryBuild) {
    if (!NativeBindings.BUILD.equals(libraryBuild)) {
      throw new UnsatisfiedLinkError(
          "it is from build "
              + (libraryBuild == null ? "unknown" : libraryBuild)
              + ", but the Java classes are from build "
              + NativeBindings.BUILD
              + ". Take both from the same AAR, or build both again.");
    }
  }
}
