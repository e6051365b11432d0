package dev.etprof.internal;

import java.util.Map;
import java.util.TreeMap;

/** What differs between a desktop and Android. This version is for a desktop. */
public final class Platform {
  private Platform() {}

  public static int apiLevel() {
    return 0;
  }

  public static long uptimeMillis() {
    return System.nanoTime() / 1_000_000;
  }

  /** Returns -1: a desktop's Java has no clock that counts time asleep. */
  public static long bootNanos() {
    return -1;
  }

  public static int pid() {
    return 0;
  }

  static Exit exitOf(int pid, long aliveAtWallMillis) {
    return null;
  }

  public static boolean hasSystemTrace() {
    return false;
  }

  public static void beginSlice(String name) {}

  public static void endSlice() {}

  public static void markAsyncSlice(String name, int cookie, boolean begins) {}

  public static void warn(String message) {
    System.err.println("etprof: " + message);
  }

  /** Returns a new map of the labels that a trace starts with. */
  static Map<String, String> labels() {
    Map<String, String> labels = new TreeMap<>();
    labels.put("device", "host");
    labels.put(
        "os_version", System.getProperty("os.name") + " " + System.getProperty("os.version"));
    String machine = System.getProperty("os.arch", "unknown");
    labels.put("abi", machine.equals("amd64") ? "x86_64" : machine);
    return labels;
  }
}
