package dev.etprof;

import android.content.BroadcastReceiver;
import android.content.Context;
import android.content.Intent;
import android.content.IntentFilter;
import android.os.Build;
import android.os.PowerManager;
import dev.etprof.internal.ExitRecords;
import dev.etprof.internal.Phone;
import dev.etprof.internal.Platform;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;

/**
 * Gives each run the phone's thermal status (from Android 10) and whether its battery saver is on.
 * From Android 11 it also lets remote profiling say why a process died inside a run. Android tells
 * these only through a Context. The Firebase adapter and the control provider hand theirs over by
 * themselves.
 */
public final class PhoneState {
  private static final int THERMAL_SDK = 29;

  private static boolean following;

  private PhoneState() {}

  /**
   * Follows both for the life of the process, with no polling and no permission. Call it once, as
   * in {@code Application.onCreate}, before creating a {@code RemoteProfiling}. Later calls do
   * nothing, and a failure is only logged.
   */
  public static synchronized void follow(Context context) {
    if (following) {
      return;
    }
    following = true;
    try {
      Context app = context.getApplicationContext();
      app = app == null ? context : app;
      ExitRecords.useContext(app);
      PowerManager power = (PowerManager) app.getSystemService(Context.POWER_SERVICE);
      SaverReceiver saver = new SaverReceiver(power);
      app.registerReceiver(saver, new IntentFilter(PowerManager.ACTION_POWER_SAVE_MODE_CHANGED));
      saver.onReceive(app, null);
      if (Build.VERSION.SDK_INT >= THERMAL_SDK) {
        followThermalStatus(power);
      }
    } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
      Platform.warn("Traces will lack some of the phone's state: " + e);
    }
  }

  /** By reflection, since the library is compiled against Android 6. All of it is public API. */
  private static void followThermalStatus(PowerManager power) throws ReflectiveOperationException {
    Class<?> type = Class.forName("android.os.PowerManager$OnThermalStatusChangedListener");
    Object listener =
        Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, new ThermalHandler());
    Object status = PowerManager.class.getMethod("getCurrentThermalStatus").invoke(power);
    Phone.setThermalStatus((Integer) status);
    PowerManager.class.getMethod("addThermalStatusListener", type).invoke(power, listener);
  }

  private static final class SaverReceiver extends BroadcastReceiver {
    private final PowerManager power;

    SaverReceiver(PowerManager power) {
      this.power = power;
    }

    @Override
    public void onReceive(Context context, Intent intent) {
      Phone.setBatterySaver(power.isPowerSaveMode() ? 1 : 0);
    }
  }

  private static final class ThermalHandler implements InvocationHandler {
    @Override
    public Object invoke(Object proxy, Method method, Object[] arguments)
        throws ReflectiveOperationException {
      if (method.getName().equals("equals")) {
        return proxy == arguments[0];
      }
      if (method.getDeclaringClass() == Object.class) {
        return method.invoke(this, arguments);
      }
      if (method.getName().equals("onThermalStatusChanged")) {
        Phone.setThermalStatus((Integer) arguments[0]);
      }
      return null;
    }
  }
}
