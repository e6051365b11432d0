package android.os;

public final class SystemClock {
  private SystemClock() {}

  public static long elapsedRealtime() {
    return elapsedRealtimeNanos() / 1_000_000;
  }

  public static long elapsedRealtimeNanos() {
    return System.nanoTime();
  }
}
