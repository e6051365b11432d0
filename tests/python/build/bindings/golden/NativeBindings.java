// Generated from schemas/jni.yaml by `python harness generate`. Do not edit.
package org.pytorch.executorch;

/** The native methods, and the constants that Java shares with C++. */
final class NativeBindings {
  /** The version and a digest of this interface. The native library must have the same. */
  static final String BUILD = "VERSION+5b62c736292e";

  // Checked against C++.
  static final int MODE_MMAP = 1;

  // Plain numbers, under a description that is long enough to need more than one line of a comment
  // in either language.
  static final int LOWEST = -16;

  /** What the native library said its build is, once it is loaded. */
  static volatile String libraryBuild;

  private NativeBindings() {}

  /** Called by JNI_OnLoad, which binds nothing unless this agrees. Its form must never change. */
  static boolean handshake(byte[] build) {
    libraryBuild = Utf8.decode(build);
    return BUILD.equals(libraryBuild);
  }

  /** Called by native code, for the exception that stands for a C++ one. */
  static Throwable failure(int code, boolean destroyed, byte[] message) {
    return destroyed
        ? new IllegalStateException(Utf8.decode(message))
        : ExecutorchRuntimeException.forCode(code, Utf8.decode(message));
  }

  /**
   * Takes and gives nothing.
   */
  static native void nothing();

  /**
   * Needs no wrapper.
   */
  static native long everyPlainType(
      boolean flag,
      int small,
      long large,
      double real,
      byte[] bytes,
      long[] numbers,
      Object thing,
      Object[] manyThings);

  /**
   * Encodes.
   */
  static void takeText(String text, int count) {
    takeTextUtf8(Utf8.encode(text), count);
  }

  private static native void takeTextUtf8(byte[] text, int count);

  /**
   * Encodes and decodes.
   */
  static String[] mapTexts(String[] texts) {
    return Utf8.decode(mapTextsUtf8(Utf8.encode(texts)));
  }

  private static native byte[][] mapTextsUtf8(byte[][] texts);
}
