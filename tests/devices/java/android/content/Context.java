package android.content;

import android.os.PowerManager;
import java.io.File;

public record Context(File getFilesDir) {
  public static final String POWER_SERVICE = "power";

  public Object getSystemService(String name) {
    return name.equals(POWER_SERVICE) ? new PowerManager() : null;
  }

  /** The only caller is the adb shell. */
  public void enforceCallingPermission(String permission, String message) {
    if (!permission.equals("android.permission.DUMP")) {
      throw new SecurityException(message + ": uid 2000 does not have " + permission + ".");
    }
  }
}
