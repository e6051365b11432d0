package apps;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;
import static org.robolectric.Shadows.shadowOf;

import android.app.Activity;
import android.app.ActivityManager;
import android.app.Application;
import android.app.ApplicationExitInfo;
import android.app.job.JobInfo;
import android.app.job.JobScheduler;
import android.app.job.JobService;
import android.content.ComponentName;
import android.content.Intent;
import android.net.NetworkCapabilities;
import android.net.Uri;
import android.os.Looper;
import android.os.ParcelFileDescriptor;
import android.os.PowerManager;
import android.os.Process;
import android.view.View;
import android.widget.TextView;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.Test;
import org.junit.runner.RunWith;
import org.robolectric.Robolectric;
import org.robolectric.RobolectricTestRunner;
import org.robolectric.RuntimeEnvironment;
import org.robolectric.annotation.Config;
import org.robolectric.annotation.experimental.LazyApplication;
import org.robolectric.shadows.ShadowActivityManager.ApplicationExitInfoBuilder;
import org.robolectric.shadows.ShadowBinder;
import org.robolectric.shadows.ShadowBuild;
import org.robolectric.shadows.ShadowLog;

/**
 * Uses either sample app as a person and as adb would, knowing it only by its manifest and the ids
 * of its views. It leaves what the app wrote in the app's folder, for the Python test to read.
 */
@RunWith(RobolectricTestRunner.class)
@Config(sdk = 34, shadows = {ShadowDuplicates.class, ShadowSystemTrace.class})
@LazyApplication(LazyApplication.LazyLoad.ON)
public class AppTest {
  private static final String DUMP = "android.permission.DUMP";
  private static final int OTHER_APP = Process.FIRST_APPLICATION_UID + 7;

  private final Path results = Path.of(System.getProperty("app.folder"));
  private Application app;
  private Activity activity;

  /** One test, since an app's capture and its model last as long as the process. */
  @Test(timeout = 600_000)
  public void itRecordsByItsSwitchAndOverAdb() throws Exception {
    ShadowBuild.setModel("Test Phone");
    ShadowBuild.setSystemOnChipModel("Test Chip");
    app = RuntimeEnvironment.getApplication(); // Only now, since it reads the phone's names.
    launch();
    recordBySwitch();
    checkWhoMayAsk();
    recordOverAdb();
    checkSystemTrace();
    uploadInTheBackground();
    checkExitReasons();
  }

  private void launch() throws ClassNotFoundException {
    ComponentName launcher =
        app.getPackageManager().getLaunchIntentForPackage(app.getPackageName()).getComponent();
    Class<? extends Activity> type =
        Class.forName(launcher.getClassName()).asSubclass(Activity.class);
    activity = Robolectric.buildActivity(type).setup().get();
  }

  private void recordBySwitch() throws IOException, InterruptedException {
    tap("profile", "On.");
    tap("run", "Ran");
    tap("run", "Ran");
    tap("profile", "Wrote");
    Files.copy(new File(app.getFilesDir(), "model.etdump").toPath(), results.resolve("own.etdump"));
  }

  private void checkWhoMayAsk() {
    assertRefused(Process.SHELL_UID);
    assertRefused(OTHER_APP);
    shadowOf(app).grantPermissions(DUMP);
    assertRefused(OTHER_APP);
    ShadowBinder.setCallingUid(Process.SHELL_UID);
  }

  /** By the provider itself, as it must even if the manifest forgets the permission. */
  private void assertRefused(int uid) {
    ShadowBinder.setCallingUid(uid);
    Exception refusal = assertThrows(SecurityException.class, () -> ask("enable?id=a&seconds=600"));
    assertTrue(refusal.toString(), refusal.getMessage().endsWith("for the adb shell alone"));
  }

  private void recordOverAdb() throws IOException, InterruptedException {
    ask("enable?id=test&seconds=600");
    tap("run", "Ran");
    PowerManager power = app.getSystemService(PowerManager.class);
    shadowOf(power).setCurrentThermalStatus(PowerManager.THERMAL_STATUS_SEVERE);
    shadowOf(power).setIsPowerSaveMode(true);
    app.sendBroadcast(new Intent(PowerManager.ACTION_POWER_SAVE_MODE_CHANGED));
    shadowOf(Looper.getMainLooper()).idle();
    tap("run", "Ran");
    ask("disable?id=test");
    Files.write(results.resolve("adb.reply"), ask("read?id=test"));
    ask("release?id=test");
  }

  private void checkSystemTrace() throws InterruptedException {
    List<String> slices = List.copyOf(ShadowSystemTrace.SLICES);
    assertTrue(slices.toString(), slices.size() >= 4);
    for (String slice : slices) {
      assertTrue(slice, slice.matches("etprof model(.pte)? forward on pool-.*"));
    }
    tap("run", "Ran"); // Profiling is off now.
    assertEquals(slices, ShadowSystemTrace.SLICES);
  }

  private void uploadInTheBackground() throws Exception {
    tap("apply", "Remote: recording");
    tap("run", "Ran");
    JobScheduler scheduler = app.getSystemService(JobScheduler.class);
    assertEquals(List.of(), scheduler.getAllPendingJobs());
    app.onTrimMemory(Application.TRIM_MEMORY_UI_HIDDEN);
    while (scheduler.getAllPendingJobs().isEmpty()) {
      TimeUnit.MILLISECONDS.sleep(10);
    }
    JobInfo job = scheduler.getAllPendingJobs().get(0);
    assertTrue(
        job.getRequiredNetwork().hasCapability(NetworkCapabilities.NET_CAPABILITY_NOT_METERED));
    assertEquals(
        JobService.PERMISSION_BIND,
        app.getPackageManager().getServiceInfo(job.getService(), 0).permission);
    assertEquals(List.of(), ShadowLog.getLogsForTag("etprof-sample"));

    tap("run", "Ran"); // The job also takes what is still in memory.
    Class<? extends JobService> type =
        Class.forName(job.getService().getClassName()).asSubclass(JobService.class);
    JobService service = Robolectric.buildService(type).create().get();
    assertTrue(service.onStartJob(null));
    while (!shadowOf(service).getIsJobFinished()) {
      TimeUnit.MILLISECONDS.sleep(10);
    }
    assertFalse(shadowOf(service).getIsRescheduleNeeded());
    assertEquals(2, ShadowLog.getLogsForTag("etprof-sample").size());
    assertTrue(service.onStopJob(null));
  }

  /** The pid 77 was used three times. The run was in the process that was alive at time 1500. */
  private void checkExitReasons() throws ReflectiveOperationException {
    int[] reasons = {
      ApplicationExitInfo.REASON_USER_REQUESTED,
      ApplicationExitInfo.REASON_CRASH_NATIVE,
      ApplicationExitInfo.REASON_LOW_MEMORY
    };
    for (int i = 0; i < reasons.length; i++) {
      ApplicationExitInfoBuilder exit = ApplicationExitInfoBuilder.newBuilder().setPid(77);
      exit.setTimestamp(1000L * (i + 1)).setReason(reasons[i]).setStatus(6);
      shadowOf(app.getSystemService(ActivityManager.class)).addApplicationExitInfo(exit.build());
    }
    Class<?> machine = Class.forName("dev.etprof.internal.Machine");
    Object exit =
        machine
            .getMethod("exitOf", int.class, long.class)
            .invoke(machine.getConstructor().newInstance(), 77, 1500);
    assertEquals(reasons[1], exit.getClass().getField("reason").get(exit));
    assertEquals(6, exit.getClass().getField("status").get(exit));
  }

  /** Taps a view, and waits for the text that the app's worker then shows. */
  private void tap(String name, String expected) throws InterruptedException {
    TextView result = (TextView) view("result");
    result.setText("");
    view(name).performClick();
    while (result.length() == 0) {
      TimeUnit.MILLISECONDS.sleep(10);
      shadowOf(Looper.getMainLooper()).idle();
    }
    assertTrue(result.getText().toString(), result.getText().toString().startsWith(expected));
  }

  private View view(String name) {
    return activity.findViewById(
        app.getResources().getIdentifier(name, "id", app.getPackageName()));
  }

  /** As {@code adb shell content read} does. */
  private byte[] ask(String request) throws IOException, InterruptedException {
    Uri uri = Uri.parse("content://" + app.getPackageName() + ".etprof/v1/" + request);
    ParcelFileDescriptor reply = app.getContentResolver().openFileDescriptor(uri, "r");
    // Robolectric's pipe is a file, whose reader would not wait for the writer.
    for (Thread thread : Thread.getAllStackTraces().keySet()) {
      if (thread.getName().equals("etprof-control-reply")) {
        thread.join();
      }
    }
    try (InputStream in = new ParcelFileDescriptor.AutoCloseInputStream(reply)) {
      return in.readAllBytes();
    }
  }
}
