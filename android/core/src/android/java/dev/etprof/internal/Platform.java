package dev.etprof.internal;

import android.os.Build;
import android.os.SystemClock;
import android.util.Log;
import java.util.Map;
import java.util.TreeMap;

/** What differs between a desktop and Android. This version is for Android. */
public final class Platform {
  private Platform() {}

  public static int apiLevel() {
    return Build.VERSION.SDK_INT;
  }

  /** Counts time asleep too. */
  public static long uptimeMillis() {
    return SystemClock.elapsedRealtime();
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
    String line = Machine.firstLine("/proc/self/cmdline");
    return line == null ? null : line.split("[:\\x00]", 2)[0];
  }

  private static void putKnown(Map<String, String> labels, String key, String value) {
    if (value != null) {
      labels.put(key, value);
    }
  }
}
