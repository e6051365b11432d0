package org.pytorch.executorch;

import java.io.File;

/** What the native runtime in this process offers. Any thread may call it. */
public final class ExecuTorchRuntime {
  private static final ExecuTorchRuntime INSTANCE = new ExecuTorchRuntime();

  private ExecuTorchRuntime() {}

  /**
   * Loads the native library, if it is not loaded yet, and returns the one instance.
   *
   * @throws UnsatisfiedLinkError if the library is missing or from another build
   */
  public static ExecuTorchRuntime getRuntime() {
    NativeLibrary.load();
    return INSTANCE;
  }

  /** Returns the names of the operators that are linked in, such as "aten::add.out". */
  public static String[] getRegisteredOps() {
    NativeLibrary.load();
    return NativeBindings.registeredOperators();
  }

  /** Returns the names of the backends that are linked in, such as "XnnpackBackend". */
  public static String[] getRegisteredBackends() {
    NativeLibrary.load();
    return NativeBindings.registeredBackends();
  }

  /**
   * Checks that a path names a file that can be read.
   *
   * @param description what the file is, for the message, such as "model"
   * @throws IllegalArgumentException if the path is null, absent, not a file or unreadable
   */
  public static void validateFilePath(String path, String description) {
    if (path == null) {
      throw new IllegalArgumentException("Cannot load " + description + ": the path is null");
    }
    File file = new File(path);
    String cause;
    if (!file.exists()) {
      cause = "does not exist. Check the path.";
    } else if (!file.isFile()) {
      cause = "is not a file. Give the path of the file itself.";
    } else if (!file.canRead()) {
      cause = "is not readable. Check its permissions.";
    } else {
      return;
    }
    throw new IllegalArgumentException("Cannot load " + description + ": " + path + " " + cause);
  }
}
