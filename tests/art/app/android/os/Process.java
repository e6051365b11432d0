package android.os;

import android.system.Os;

public final class Process {
  private Process() {}

  public static boolean is64Bit() {
    return true;
  }

  public static int myPid() {
    return Os.getpid();
  }
}
