package apps;

import android.os.Trace;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.robolectric.annotation.Implementation;
import org.robolectric.annotation.Implements;
import org.robolectric.shadows.ShadowTrace;

/** Gathers the slices of all threads. Robolectric's own shadow shows a thread only its own. */
@Implements(Trace.class)
public class ShadowSystemTrace extends ShadowTrace {
  /** Each of etprof's slices that has ended, as "name on thread". */
  static final List<String> SLICES = new CopyOnWriteArrayList<>();

  /** Each start and end of an asynchronous slice of etprof's. */
  static final List<Mark> MARKS = new CopyOnWriteArrayList<>();

  /** The system pairs a start with the end that has its name and its cookie. */
  record Mark(boolean begins, String name, int cookie) {
    Mark end() {
      return new Mark(false, name, cookie);
    }
  }

  private static final ThreadLocal<Deque<String>> OPEN = ThreadLocal.withInitial(ArrayDeque::new);

  @Implementation
  protected static void beginSection(String name) {
    OPEN.get().push(name);
  }

  @Implementation
  protected static void endSection() {
    String name = OPEN.get().pop();
    if (name.startsWith("etprof ")) {
      SLICES.add(name + " on " + Thread.currentThread().getName());
    }
  }

  @Implementation
  protected static void beginAsyncSection(String name, int cookie) {
    mark(new Mark(true, name, cookie));
  }

  @Implementation
  protected static void endAsyncSection(String name, int cookie) {
    mark(new Mark(false, name, cookie));
  }

  private static void mark(Mark mark) {
    if (mark.name().startsWith("etprof ")) {
      MARKS.add(mark);
    }
  }
}
