package android.util;

public final class Log {
  private Log() {}

  public static int w(String tag, String message) {
    System.err.println(tag + ": " + message);
    return message.length();
  }
}
