package android.os;

public final class PowerManager {
  public static final int PARTIAL_WAKE_LOCK = 1;

  public static final class WakeLock {
    public void acquire() {}

    public void release() {}
  }

  public WakeLock newWakeLock(int level, String tag) {
    return new WakeLock();
  }
}
