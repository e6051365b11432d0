package android.os;

import java.util.List;

public final class Binder {
  /** Who made the call that this thread is serving. */
  public static final ThreadLocal<Caller> CALLER = new ThreadLocal<>();

  public record Caller(int uid, List<String> permissions) {}

  private Binder() {}

  public static int getCallingUid() {
    return CALLER.get().uid();
  }
}
