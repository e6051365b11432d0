package dev.etprof.internal.firebase;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.anyLong;
import static org.mockito.ArgumentMatchers.eq;
import static org.mockito.Mockito.RETURNS_DEEP_STUBS;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.doReturn;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.mockStatic;
import static org.mockito.Mockito.never;
import static org.mockito.Mockito.times;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

import android.app.Application;
import android.content.ComponentCallbacks2;
import android.content.Context;
import android.content.pm.ApplicationInfo;
import android.content.pm.PackageInfo;
import android.content.pm.PackageManager;
import com.google.android.gms.tasks.Task;
import com.google.android.gms.tasks.TaskCompletionSource;
import com.google.android.gms.tasks.Tasks;
import com.google.firebase.remoteconfig.ConfigUpdate;
import com.google.firebase.remoteconfig.ConfigUpdateListener;
import com.google.firebase.remoteconfig.ConfigUpdateListenerRegistration;
import com.google.firebase.remoteconfig.FirebaseRemoteConfig;
import dev.etprof.firebase.Fetching;
import dev.etprof.firebase.FirebaseProfiling;
import dev.etprof.remote.RemoteProfiling;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.mockito.ArgumentCaptor;
import org.mockito.MockedStatic;
import org.pytorch.executorch.DType;
import org.pytorch.executorch.ETDump;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.Module;
import org.pytorch.executorch.Tensor;

/**
 * The real policy, recorder and Google Tasks. FirebaseRemoteConfig and Context need a phone, so
 * they are mocks of the real classes: fetched values count only once they are activated.
 */
class FirebaseProfilingTest {
  private static final Map<String, String> ON = Map.of("enable_profiling", "true");

  @TempDir File folder;
  private final FirebaseRemoteConfig config = mock();
  private final ScheduledExecutorService worker = mock();
  private final ScheduledFuture<?> fetches = mock();
  private final ConfigUpdateListenerRegistration registration = mock();
  private final CompletableFuture<String> uploaded = new CompletableFuture<>();
  private MockedStatic<FirebaseRemoteConfig> firebase;
  private volatile Map<String, String> active = Map.of();
  private volatile Map<String, String> fetched = Map.of();
  private RemoteProfiling profiling;
  private ConfigFollower follower;

  @BeforeEach
  void setUp() {
    firebase = mockStatic(FirebaseRemoteConfig.class);
    firebase.when(FirebaseRemoteConfig::getInstance).thenReturn(config);
    when(config.getString(any())).then(call -> active.getOrDefault(call.getArgument(0), ""));
    when(config.activate()).then(call -> activate());
    when(config.fetchAndActivate()).then(call -> activate());
    when(config.addOnConfigUpdateListener(any())).thenReturn(registration);
    doReturn(fetches).when(worker).scheduleWithFixedDelay(any(), anyLong(), anyLong(), any());
    doAnswer(
            call -> {
              call.<Runnable>getArgument(0).run();
              return null;
            })
        .when(worker)
        .execute(any());
  }

  @AfterEach
  void tearDown() throws InterruptedException {
    firebase.close();
    profiling.close();
    assertFalse(isRecording());
  }

  private Task<Boolean> activate() {
    active = fetched;
    return Tasks.forResult(true);
  }

  private void upload(File trace) throws IOException {
    try (var in = new GZIPInputStream(new FileInputStream(trace))) {
      uploaded.complete(new String(in.readAllBytes(), StandardCharsets.ISO_8859_1));
    }
  }

  private void follow() {
    follow(true);
  }

  private void follow(boolean listens) {
    profiling = new RemoteProfiling(folder, this::upload);
    follower = new ConfigFollower(profiling.steering(), worker, listens, new ValuesFile(folder));
    follower.start();
  }

  private void fetchIsDue() {
    ArgumentCaptor<Runnable> fetch = ArgumentCaptor.captor();
    verify(worker).scheduleWithFixedDelay(fetch.capture(), eq(0L), eq(1L), eq(HOURS));
    fetch.getValue().run();
  }

  private void push(String changedKey, Map<String, String> values) {
    ArgumentCaptor<ConfigUpdateListener> listener = ArgumentCaptor.captor();
    verify(config).addOnConfigUpdateListener(listener.capture());
    fetched = values;
    listener.getValue().onUpdate(ConfigUpdate.create(Set.of(changedKey)));
  }

  private boolean isRecording() throws InterruptedException {
    assertTrue(profiling.await(60, SECONDS));
    return profiling.status().isRecording();
  }

  private Application app() throws PackageManager.NameNotFoundException {
    Application app = mock(RETURNS_DEEP_STUBS);
    PackageInfo installed = mock();
    installed.versionName = "4.2-rc";
    ApplicationInfo info = mock();
    info.processName = "com.example.app";
    when(app.getApplicationContext()).thenReturn(app);
    when(app.getApplicationInfo()).thenReturn(info);
    when(app.getPackageName()).thenReturn("com.example.app");
    when(app.getPackageManager().getPackageInfo("com.example.app", 0)).thenReturn(installed);
    when(app.getNoBackupFilesDir()).thenReturn(folder);
    return app;
  }

  private static void runModel() {
    try (Module add = Module.load(System.getProperty("etprof.models") + "/add.pte")) {
      EValue ones = EValue.from(Tensor.ones(new long[] {2, 2}, DType.FLOAT));
      add.forward(ones, ones);
    }
  }

  private void awaitReason(String words) throws InterruptedException {
    for (int i = 0; i < 6000 && !profiling.status().getReason().contains(words); i++) {
      Thread.sleep(10);
    }
    assertTrue(profiling.status().getReason().contains(words), profiling.status().toString());
  }

  @Test
  void returningToTheScreenFetchesAndEndsTheBackOff() throws Exception {
    // The first eight attempts fail, after which the back-off alone would take over a minute.
    Semaphore attempts = new Semaphore(0);
    AtomicInteger failuresLeft = new AtomicInteger(8);
    profiling =
        new RemoteProfiling(
            folder,
            trace -> {
              attempts.release();
              if (failuresLeft.getAndDecrement() > 0) {
                throw new IOException("the network is cut");
              }
              upload(trace);
            });
    follower = new ConfigFollower(profiling.steering(), worker, false, new ValuesFile(folder));
    follower.start();
    Visibility visibility = new Visibility(profiling.steering(), follower);
    fetched = ON;
    visibility.onActivityStarted(null);
    visibility.onActivityStarted(null);
    assertTrue(isRecording());
    verify(config).fetchAndActivate();

    runModel();
    visibility.onActivityStopped(null);
    for (int i = 0; i < 9; i++) {
      visibility.onActivityStopped(null);
      visibility.onActivityStarted(null);
      assertTrue(attempts.tryAcquire(30, SECONDS));
    }
    assertTrue(uploaded.get(30, SECONDS).contains("add.pte"));
  }

  @Test
  void furtherProcessesFollowTheValuesThatTheMainOnePassesOn() throws Exception {
    File shared = new File(folder, "etprof");
    active = ON;
    profiling = new RemoteProfiling(shared, this::upload);
    new ConfigFollower(profiling.steering(), worker, false, new ValuesFile(shared)).start();
    assertTrue(isRecording());
    byte[] passedOn = Files.readAllBytes(new File(shared, "values").toPath());
    // One JVM has one capture, so the main process must end. Closing withdraws the values.
    profiling.close();
    assertFalse(isRecording());
    assertEquals(shared, new Launch(app(), "com.example.app").folder);

    firebase.when(FirebaseRemoteConfig::getInstance).thenThrow(new IllegalStateException("no app"));
    launchFurtherProcess();
    awaitReason("Call FirebaseProfiling.start there too");
    profiling.close();

    Files.write(new File(shared, "values").toPath(), passedOn);
    launchFurtherProcess();
    awaitReason("enable_profiling is true");
    runModel();
    profiling.flush();
    assertTrue(uploaded.get(60, SECONDS).contains("\"4.2-rc\""));
    assertTrue(new File(shared, "process-com.example.app-models/quotas").exists());
  }

  @Test
  void furtherProcessWithItsOwnFirebaseLeavesTheFolderToTheMainOne() throws Exception {
    File shared = new File(folder, "etprof");
    File own = new File(shared, "process-com.example.app-models");
    assertEquals(own, new Launch(app(), "com.example.app:models").folder);

    active = ON;
    profiling = new RemoteProfiling(shared, this::upload);
    new ConfigFollower(profiling.steering(), worker, false, new ValuesFile(shared)).start();
    assertTrue(isRecording());
    assertEquals(own, new Launch(app(), "com.example.app:models").folder);

    // The folder is now as an earlier release left it, with no main process that passes on values.
    profiling.close();
    assertFalse(isRecording());
    assertEquals(shared, new Launch(app(), "com.example.app:models").folder);
  }

  private void launchFurtherProcess() throws PackageManager.NameNotFoundException {
    Launch launch = new Launch(app(), "com.example.app:models");
    profiling = new RemoteProfiling(launch.folder, this::upload);
    launch.follow(profiling.steering(), Fetching.REAL_TIME);
  }

  @Test
  void noFetchStartsWhileOneIsUnderWay() {
    TaskCompletionSource<Boolean> fetch = new TaskCompletionSource<>();
    doReturn(fetch.getTask()).when(config).fetchAndActivate();
    follow();
    fetchIsDue();
    follower.fetchNow();
    verify(config).fetchAndActivate();
    fetch.setResult(true);
    follower.fetchNow();
    verify(config, times(2)).fetchAndActivate();
  }

  @Test
  void followsFetches() throws InterruptedException {
    follow();
    fetched = ON;
    assertFalse(isRecording());
    fetchIsDue();
    assertTrue(isRecording());
    fetched = Map.of();
    fetchIsDue();
    assertFalse(isRecording());
  }

  @Test
  void offlineItFollowsWhatAnEarlierLaunchActivated() throws InterruptedException {
    when(config.fetchAndActivate()).thenReturn(Tasks.forException(new IOException("offline")));
    active = ON;
    follow();
    assertTrue(isRecording());
    fetchIsDue();
    assertTrue(isRecording());
  }

  @Test
  void valuesThatTheAppActivatedFirstStillCount() throws InterruptedException {
    when(config.fetchAndActivate()).thenReturn(Tasks.forResult(false));
    follow();
    active = ON;
    fetchIsDue();
    assertTrue(isRecording());
  }

  @Test
  void activatesRealTimeUpdatesOnlyForOurKeys() throws InterruptedException {
    follow();
    push("greeting", Map.of("greeting", "hello"));
    verify(config, never()).activate();
    push("enable_profiling", ON);
    assertTrue(isRecording());
    push("etprof_level", Map.of("enable_profiling", "true", "etprof_level", "all"));
    assertFalse(isRecording());
    push("etprof_level", ON);
    assertTrue(isRecording());
  }

  @Test
  void closingEndsTheFetchesAndTheListener() {
    follow();
    profiling.close();
    verify(fetches).cancel(false);
    verify(registration).remove();
    push("enable_profiling", ON);
    verify(config, never()).activate();
  }

  @ParameterizedTest
  @CsvSource({
    "REAL_TIME, 22.1.2, 23, true",
    "PERIODIC, 22.1.2, 35, false",
    "REAL_TIME, 21.6.2, 35, false",
    "REAL_TIME, 22.1.1, 25, false",
    "REAL_TIME, 22.1.1, 26, true"
  })
  void itListensOnlyWhereThatIsWantedAndSafe(
      Fetching fetching, String version, int sdk, boolean listens) throws InterruptedException {
    follow(Launch.listens(fetching, version, sdk));
    verify(config, listens ? times(1) : never()).addOnConfigUpdateListener(any());
    fetched = ON;
    fetchIsDue();
    assertTrue(isRecording());
  }

  @Test
  void readsTheVersionOfTheRealLibrary() {
    follow();
    assertEquals("21.5.0", Releases.installed());
  }

  @Test
  void withoutFirebaseItIsOffAndSaysWhy() throws InterruptedException {
    firebase.when(FirebaseRemoteConfig::getInstance).thenThrow(new IllegalStateException("no app"));
    follow();
    assertFalse(isRecording());
    assertTrue(profiling.status().getReason().contains("not set up"));
  }

  @Test
  void oneLineLabelsTheTracesAndSpoolsThemWhenTheAppIsHidden() throws Exception {
    Context context = app();
    fetched = ON;

    profiling = FirebaseProfiling.start(context, this::upload);
    assertSame(profiling, FirebaseProfiling.start(context, this::upload));
    for (int i = 0; i < 6000 && !isRecording(); i++) {
      Thread.sleep(10);
    }
    runModel();
    ArgumentCaptor<ComponentCallbacks2> callbacks = ArgumentCaptor.captor();
    verify(context).registerComponentCallbacks(callbacks.capture());
    callbacks.getValue().onTrimMemory(ComponentCallbacks2.TRIM_MEMORY_UI_HIDDEN);
    assertTrue(isRecording());
    assertEquals(0, ETDump.status().getRunsKept());

    String trace = uploaded.get(60, SECONDS);
    assertTrue(trace.contains("\"com.example.app\"") && trace.contains("\"4.2-rc\""));
  }
}
