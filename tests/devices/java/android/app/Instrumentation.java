package android.app;

import android.content.Context;
import android.os.Bundle;
import java.util.function.BiConsumer;

public class Instrumentation {
  private Context context;
  private BiConsumer<Integer, Bundle> watcher;

  /** Android's hidden {@code init}. */
  public final void init(Context context, BiConsumer<Integer, Bundle> watcher) {
    this.context = context;
    this.watcher = watcher;
  }

  public void onCreate(Bundle arguments) {}

  public void start() {
    new Thread(this::onStart, "Instr: " + getClass().getName()).start();
  }

  public void onStart() {}

  public void finish(int resultCode, Bundle results) {
    watcher.accept(resultCode, results);
  }

  public Context getTargetContext() {
    return context;
  }
}
