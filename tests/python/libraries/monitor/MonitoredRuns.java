import dev.etprof.monitor.Generation;
import dev.etprof.monitor.Monitor;
import dev.etprof.monitor.MonitorOptions;
import dev.etprof.monitor.Probe;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Writes each kind of trace with the monitor alone. Arguments: MODEL FOLDER. */
public final class MonitoredRuns {
  private MonitoredRuns() {}

  public static void main(String[] arguments) {
    Probe probe = Probe.of(arguments[0], "forward");
    Monitor.setLabel("app_version", "2.\"é\"");
    Monitor.enable();
    probe.load(() -> work(1));
    for (int i = 0; i < 30; i++) {
      int rows = i % 3 == 2 ? 8 : 1;
      probe.measure(new long[] {rows, 256}, () -> work(rows));
    }
    probe.fail(probe.start(), new long[] {1, 256});
    Monitor.write(arguments[1] + "/runs.etdump");

    Monitor.enable(MonitorOptions.builder().slowerThan(1, TimeUnit.HOURS).build());
    for (int i = 0; i < 20; i++) {
      probe.measure(() -> work(1));
    }
    Monitor.write(arguments[1] + "/counts.etdump");

    Monitor.enable();
    for (int i = 0; i < 3; i++) {
      try (Generation reply = probe.generation()) {
        reply.token();
        // Stats that last longer than the reply would not be believed.
        for (long end = System.nanoTime() + 450_000_000; System.nanoTime() < end; ) {
          work(10);
        }
        reply.stats(
            "{\"prompt_tokens\":50,\"generated_tokens\":4,\"inference_start_ms\":1000,"
                + "\"prompt_eval_end_ms\":1250,\"first_token_ms\":1250,\"inference_end_ms\":1450}");
      }
    }
    Monitor.write(arguments[1] + "/replies.etdump");
  }

  private static Object work(int millis) {
    LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(millis));
    return null;
  }
}
