package dev.etprof.internal;

import android.os.Build;
import android.os.SystemClock;
import android.os.Trace;
import android.util.Log;
import java.util.Map;
import java.util.TreeMap;

/** What differs between a desktop and Android. This version is for Android. */
public final class Platform {
  private static final int ANDROID_10 = 29;

  private Platform() {}

  public static int apiLevel() {
    return Build.VERSION.SDK_INT;
  }

  /** Counts time asleep too. */
  public static long uptimeMillis() {
    return SystemClock.elapsedRealtime();
  }

  /** Reads CLOCK_BOOTTIME. */
  public static long bootNanos() {
    return SystemClock.elapsedRealtimeNanos();
  }

  public static int pid() {
    return android.os.Process.myPid();
  }

  static Exit exitOf(int pid, long aliveAtWallMillis) {
    return ExitRecords.find(pid, aliveAtWallMillis);
  }

  public static boolean hasSystemTrace() {
    return true;
  }

  /** Starts a slice on this thread, if the system is tracing. The name comes from SliceNames. */
  public static void beginSlice(String name) {
    Trace.beginSection(name);
  }

  public static void endSlice() {
    Trace.endSection();
  }

  /** Begins or ends a slice that may move between threads. Android has these from version 10. */
  public static void markAsyncSlice(String name, int cookie, boolean begins) {
    if (Build.VERSION.SDK_INT >= ANDROID_10) {
      try {
        String method = begins ? "beginAsyncSection" : "endAsyncSection";
        Trace.class.getMethod(method, String.class, int.class).invoke(null, name, cookie);
      } catch (ReflectiveOperationException e) {
        warn("A run is missing from the system trace: " + e);
      }
    }
  }

  public static void warn(String message) {
    Log.w("etprof", String.valueOf(message));
  }

  /** Returns a new map of the labels that a trace starts with. */
  static Map<String, String> labels() {
    Map<String, String> labels = new TreeMap<>();
    putKnown(labels, "device", Build.MODEL);
    putKnown(labels, "manufacturer", Build.MANUFACTURER);
    putKnown(labels, "os_version", Build.VERSION.RELEASE);
    putKnown(labels, "abi", processAbi());
    putKnown(labels, "soc", soc());
    putKnown(labels, "ram_gb", Phone.ramGb(Machine.firstLine("/proc/meminfo")));
    putKnown(labels, "app", packageName());
    return labels;
  }

  private static String processAbi() {
    String[] abis =
        android.os.Process.is64Bit() ? Build.SUPPORTED_64_BIT_ABIS : Build.SUPPORTED_32_BIT_ABIS;
    return abis.length == 0 ? null : abis[0];
  }

  /** Android tells from version 12 on. The library is compiled against Android 6. */
  private static String soc() {
    try {
      String model = (String) Build.class.getField("SOC_MODEL").get(null);
      return Build.UNKNOWN.equals(model) ? null : model;
    } catch (ReflectiveOperationException e) {
      return null;
    }
  }

  /** Without a Context, the process's name tells: it is "package" or "package:process". */
  private static String packageName() {
    String process = Machine.processName();
    return process == null ? null : process.split(":", 2)[0];
  }

  private static void putKnown(Map<String, String> labels, String key, String value) {
    if (value != null) {
      labels.put(key, value);
    }
  }
}
