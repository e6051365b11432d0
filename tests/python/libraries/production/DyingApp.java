import dev.etprof.internal.remote.Steering;
import dev.etprof.monitor.Monitor;
import dev.etprof.monitor.Probe;
import dev.etprof.spool.Uploader;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.StandardCopyOption;
import java.util.concurrent.TimeUnit;
import org.pytorch.executorch.ETDump;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.Module;
import org.pytorch.executorch.Tensor;

/**
 * One launch of an app: 20 good runs, and then one with the last index, for which the quantised
 * embedding may abort. Arguments: monitor or library, MODEL FOLDER BUCKET VERSION LAST_INDEX.
 */
final class DyingApp {
  public static void main(String[] arguments) throws InterruptedException {
    File folder = new File(arguments[2]);
    Uploader bucket =
        trace ->
            Files.copy(
                trace.toPath(),
                new File(arguments[3], trace.getName()).toPath(),
                StandardCopyOption.REPLACE_EXISTING);
    Monitor.setLabel("app_version", arguments[4]);
    ETDump.setLabel("app_version", arguments[4]);
    // Each library has its own RemoteProfiling and Limits, over this one class.
    Steering profiling =
        arguments[0].equals("monitor")
            ? new dev.etprof.monitor.RemoteProfiling(
                    folder, bucket, new dev.etprof.monitor.Limits().withShapes(true))
                .steering()
            : new dev.etprof.remote.RemoteProfiling(
                    folder, bucket, new dev.etprof.remote.Limits().withShapes(true))
                .steering();
    profiling.apply(key -> key.equals("enable_profiling") ? "true" : null);
    uploadAll(profiling);

    Module module = Module.load(arguments[1], Module.LOAD_MODE_FILE, 1);
    Probe probe = Probe.of(arguments[1], "forward");
    long[] shape = {3};
    for (int run = 0; run <= 20; run++) {
      long index = run < 20 ? 1 : Long.parseLong(arguments[5]);
      String tag = run < 20 ? "good" : "last";
      EValue input = EValue.from(Tensor.fromBlob(new long[] {1, 5, index}, shape));
      probe.tagged(tag).measure(shape, () -> module.tagged(tag).forward(input));
    }
    uploadAll(profiling);
    System.out.println(profiling.status());
  }

  private static void uploadAll(Steering profiling) throws InterruptedException {
    profiling.flush();
    profiling.await(1, TimeUnit.MINUTES);
    while (profiling.status().getSpool().getWaiting() > 0) {
      Thread.sleep(10);
    }
  }
}
