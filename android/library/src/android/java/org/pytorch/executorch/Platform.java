package org.pytorch.executorch;

import android.os.Build;
import android.util.Log;
import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.TreeMap;

/** What differs between a desktop and Android. This is Android's twin. */
final class Platform {
  private Platform() {}

  static void loadLibrary() {
    System.loadLibrary("etprof");
  }

  static void warn(String message) {
    Log.w("etprof", String.valueOf(message));
  }

  /** Returns a new map of the labels that a trace starts with. */
  static Map<String, String> labels() {
    Map<String, String> labels = new TreeMap<>();
    putKnown(labels, "device", Build.MODEL);
    putKnown(labels, "manufacturer", Build.MANUFACTURER);
    putKnown(labels, "os_version", Build.VERSION.RELEASE);
    putKnown(labels, "abi", processAbi());
    putKnown(labels, "app", packageName());
    return labels;
  }

  private static String processAbi() {
    String[] abis =
        android.os.Process.is64Bit() ? Build.SUPPORTED_64_BIT_ABIS : Build.SUPPORTED_32_BIT_ABIS;
    return abis.length == 0 ? null : abis[0];
  }

  /** Without a Context, the process's name tells: it is "package" or "package:process". */
  private static String packageName() {
    try (BufferedReader in =
        new BufferedReader(
            new InputStreamReader(
                new FileInputStream("/proc/self/cmdline"), StandardCharsets.UTF_8))) {
      String line = in.readLine();
      return line == null ? null : line.split("[:\\x00]", 2)[0];
    } catch (IOException e) {
      return null;
    }
  }

  private static void putKnown(Map<String, String> labels, String key, String value) {
    if (value != null) {
      labels.put(key, value);
    }
  }
}
