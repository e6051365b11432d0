package android.content;

import android.content.pm.PackageManager;
import android.os.Binder;
import android.os.PowerManager;
import java.io.File;

public record Context(File getFilesDir) {
  public static final String POWER_SERVICE = "power";

  public Object getSystemService(String name) {
    return name.equals(POWER_SERVICE) ? new PowerManager() : null;
  }

  public int checkCallingPermission(String permission) {
    return Binder.CALLER.get().permissions().contains(permission)
        ? PackageManager.PERMISSION_GRANTED
        : PackageManager.PERMISSION_DENIED;
  }

  public void enforceCallingPermission(String permission, String message) {
    if (checkCallingPermission(permission) != PackageManager.PERMISSION_GRANTED) {
      throw new SecurityException(
          message + ": uid " + Binder.getCallingUid() + " does not have " + permission + ".");
    }
  }
}
