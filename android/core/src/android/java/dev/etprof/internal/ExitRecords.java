package dev.etprof.internal;

import android.app.ActivityManager;
import android.content.Context;
import android.os.Build;
import java.util.List;

/** Android's records of how the app's earlier processes ended, which it keeps from version 11. */
public final class ExitRecords {
  private static final int ANDROID_11 = 30;

  private static volatile ActivityManager manager;

  private ExitRecords() {}

  public static void useContext(Context app) {
    manager = (ActivityManager) app.getSystemService(Context.ACTIVITY_SERVICE);
  }

  /** By reflection, since the library is compiled against Android 6. All of it is public API. */
  static Exit find(int pid, long aliveAtWallMillis) {
    if (manager == null || Build.VERSION.SDK_INT < ANDROID_11) {
      return null;
    }
    try {
      Object newestFirst =
          ActivityManager.class
              .getMethod("getHistoricalProcessExitReasons", String.class, int.class, int.class)
              .invoke(manager, null, pid, 0);
      // The system gives a pid out again, so take the first process to end after that time.
      Exit exit = Exit.NO_RECORD;
      for (Object record : (List<?>) newestFirst) {
        long endedAt = (Long) get(record, "getTimestamp");
        if (endedAt >= aliveAtWallMillis) {
          int reason = (Integer) get(record, "getReason");
          exit = new Exit(reason, (Integer) get(record, "getStatus"), endedAt);
        }
      }
      return exit;
    } catch (ReflectiveOperationException | RuntimeException e) {
      Platform.warn("Cannot tell why the app's last process ended: " + e);
      return null;
    }
  }

  private static Object get(Object record, String getter) throws ReflectiveOperationException {
    return record.getClass().getMethod(getter).invoke(record);
  }
}
