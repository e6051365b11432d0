package android.os;

/** No system trace is running here. */
public final class Trace {
  private Trace() {}

  public static void beginSection(String name) {}

  public static void endSection() {}

  public static void beginAsyncSection(String name, int cookie) {}

  public static void endAsyncSection(String name, int cookie) {}

  public static boolean isEnabled() {
    return false;
  }
}
