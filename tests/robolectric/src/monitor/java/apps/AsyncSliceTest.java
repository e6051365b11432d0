package apps;

import static apps.ShadowSystemTrace.MARKS;
import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertNotEquals;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import android.app.Application;
import android.os.Build;
import apps.ShadowSystemTrace.Mark;
import dev.etprof.monitor.Generation;
import dev.etprof.monitor.Monitor;
import dev.etprof.monitor.PendingRun;
import dev.etprof.monitor.Probe;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import org.junit.After;
import org.junit.Before;
import org.junit.Test;
import org.junit.runner.RunWith;
import org.robolectric.RobolectricTestRunner;
import org.robolectric.annotation.Config;
import org.robolectric.util.ReflectionHelpers;

/** The monitor's runs and replies that may end on another thread, in the system trace. */
@RunWith(RobolectricTestRunner.class)
@Config(sdk = 34, application = Application.class, shadows = ShadowSystemTrace.class)
public class AsyncSliceTest {
  private final Probe probe = Probe.of("chat.pte", ByteBuffer.allocate(64), "forward");

  @Before
  public void enable() {
    MARKS.clear();
    assertTrue(Monitor.enable());
  }

  @After
  public void disable() {
    Monitor.disable();
  }

  @Test
  public void overlappingSlicesEndOnceEachFromAnyThread() {
    PendingRun run = probe.begin();
    Generation reply = probe.generation();
    Mark ofRun = new Mark(true, "etprof chat.pte forward", MARKS.get(0).cookie());
    Mark ofReply = new Mark(true, ofRun.name(), MARKS.get(1).cookie());
    assertNotEquals(ofRun, ofReply);

    CompletableFuture.runAsync(() -> run.end(null)).join();
    reply.finish();
    assertEquals(List.of(ofRun, ofReply, ofRun.end()), MARKS);
    CompletableFuture.runAsync(reply::close).join();
    run.end(null);
    reply.close();
    assertEquals(List.of(ofRun, ofReply, ofRun.end(), ofReply.end()), MARKS);
  }

  @Test
  public void failuresAndCancellationsEndTheirSlices() {
    probe.begin().end(new CancellationException());
    assertThrows(IllegalStateException.class, () -> probe.generate(AsyncSliceTest::fail));
    Mark ofRun = MARKS.get(0);
    Mark ofReply = MARKS.get(2);
    assertEquals(List.of(ofRun, ofRun.end(), ofReply, ofReply.end()), MARKS);
  }

  @Test
  public void theSwitchCountsOnlyAtTheStart() {
    PendingRun whileOn = probe.begin();
    Monitor.disable();
    PendingRun whileOff = probe.begin();
    probe.generation().close();
    whileOn.end(null);
    Monitor.enable();
    whileOff.end(null);
    assertEquals(List.of(MARKS.get(0), MARKS.get(0).end()), MARKS);
  }

  @Test
  public void beforeAndroid10ThereAreNone() {
    ReflectionHelpers.setStaticField(Build.VERSION.class, "SDK_INT", 28);
    try {
      probe.begin().end(null);
    } finally {
      ReflectionHelpers.setStaticField(Build.VERSION.class, "SDK_INT", 34);
    }
    assertEquals(List.of(), MARKS);
    assertEquals(1, Monitor.status().getRunsKept());
  }

  private static void fail(Generation reply) {
    throw new IllegalStateException("out of context");
  }
}
