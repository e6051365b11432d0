import dev.etprof.remote.RemoteProfiling;
import dev.etprof.spool.HttpsUploader;
import dev.etprof.spool.Uploader;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.util.Properties;
import java.util.Scanner;
import java.util.concurrent.TimeUnit;
import org.pytorch.executorch.DType;
import org.pytorch.executorch.ETDump;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.Module;
import org.pytorch.executorch.Tensor;

/**
 * An app without Firebase's SDK: it fetches its settings as plain properties.
 *
 * <p>Arguments: MODEL FOLDER VERSION SETTINGS_URL BUCKET_URL. It reads the commands "fetch", "run
 * ROWS TIMES" and "status" from standard input, and answers each with its status.
 */
public final class DesktopApp {
  private DesktopApp() {}

  /** Runs until standard input ends. */
  public static void main(String[] arguments) throws IOException, InterruptedException {
    File folder = new File(arguments[1]);
    ETDump.setLabel("app_version", arguments[2]);
    Uploader uploader =
        new HttpsUploader(
            name -> URI.create(arguments[4] + "/" + name + "?signature=example").toURL());

    try (Module model = Module.load(arguments[0], Module.LOAD_MODE_FILE, 1);
        RemoteProfiling profiling = new RemoteProfiling(folder, uploader);
        Scanner commands = new Scanner(System.in, "UTF-8")) {
      while (commands.hasNext()) {
        String command = commands.next();
        if (command.equals("fetch")) {
          Properties settings = fetch(arguments[3]);
          profiling.apply(settings::getProperty);
        } else if (command.equals("run")) {
          run(model, commands.nextInt(), commands.nextInt());
        } else {
          profiling.flush(); // or wait up to 30 seconds for the timer
        }
        profiling.await(1, TimeUnit.MINUTES);
        System.out.println(profiling.status());
      }
    }
  }

  private static Properties fetch(String url) throws IOException {
    Properties settings = new Properties();
    try (InputStream in = URI.create(url).toURL().openStream()) {
      settings.load(in);
    }
    return settings;
  }

  /** The app's inference code knows nothing of profiling. */
  private static void run(Module model, int rows, int times) {
    EValue input = EValue.from(Tensor.ones(new long[] {rows, 256}, DType.FLOAT));
    for (int i = 0; i < times; i++) {
      model.forward(input);
    }
  }
}
