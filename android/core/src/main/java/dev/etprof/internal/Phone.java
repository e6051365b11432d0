package dev.etprof.internal;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Holds the phone's state, and passes each change to the recorder. -1 is unknown. */
public final class Phone {
  private static int thermalStatus = -1;
  private static int batterySaver = -1;
  private static Recorder recorder;

  private Phone() {}

  /** Takes one of PowerManager's THERMAL_STATUS numbers. */
  public static synchronized void setThermalStatus(int status) {
    thermalStatus = status;
    inform(recorder);
  }

  /** Takes 0 for off and 1 for on. */
  public static synchronized void setBatterySaver(int state) {
    batterySaver = state;
    inform(recorder);
  }

  /**
   * Returns the memory that the phone was sold with, or null. The kernel sees up to a GiB less, or
   * more on a large phone, and sizes above 4 GB are even.
   *
   * @param memTotal the first line of /proc/meminfo, or null
   */
  static String ramGb(String memTotal) {
    Matcher kib = Pattern.compile("MemTotal: *([0-9]{1,12}) kB").matcher(String.valueOf(memTotal));
    if (!kib.matches()) {
      return null;
    }
    long gb = (Long.parseLong(kib.group(1)) >> 20) + 1;
    return Long.toString(gb > 4 ? gb + gb % 2 : gb);
  }

  /** Tells the recorder now, and at each change. */
  static synchronized void inform(Recorder listener) {
    recorder = listener;
    if (listener != null) {
      listener.setPhoneState(thermalStatus, batterySaver);
    }
  }
}
