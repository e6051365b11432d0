import dev.etprof.monitor.Limits;
import dev.etprof.monitor.Monitor;
import dev.etprof.monitor.Probe;
import dev.etprof.monitor.RemoteProfiling;
import dev.etprof.spool.HttpsUploader;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.util.Properties;
import java.util.Scanner;
import java.util.concurrent.TimeUnit;

/**
 * DesktopApp.java with the monitor alone: the same arguments, commands and answers, and no native
 * code. Plain Java does the model's arithmetic, where a real app would call its own ExecuTorch.
 */
public final class MonitoredApp {
  private static final int WIDTH = 256;

  private MonitoredApp() {}

  /** Runs until standard input ends. */
  public static void main(String[] arguments) throws IOException, InterruptedException {
    Probe probe = Probe.of(arguments[0], "forward");
    Monitor.setLabel("app_version", arguments[2]);
    String signedUrl = arguments[4] + "/%s?signature=example";
    try (RemoteProfiling profiling =
            new RemoteProfiling(
                new File(arguments[1]),
                new HttpsUploader(name -> URI.create(String.format(signedUrl, name)).toURL()),
                new Limits().withShapes(true));
        Scanner commands = new Scanner(System.in, "UTF-8")) {
      while (commands.hasNext()) {
        switch (commands.next()) {
          case "fetch":
            Properties settings = new Properties();
            try (InputStream in = URI.create(arguments[3]).toURL().openStream()) {
              settings.load(in);
            }
            profiling.apply(settings::getProperty);
            break;
          case "run":
            run(probe, commands.nextInt(), commands.nextInt());
            break;
          default:
            profiling.flush();
        }
        profiling.await(1, TimeUnit.MINUTES);
        System.out.println(profiling.status());
      }
    }
  }

  private static void run(Probe probe, int rows, int times) {
    float[][] input = new float[rows][WIDTH];
    for (int i = 0; i < times; i++) {
      probe.measure(new long[] {rows, WIDTH}, () -> likenessToEachRow(input));
    }
  }

  private static float[] likenessToEachRow(float[][] rows) {
    float[] sums = new float[rows.length];
    for (int i = 0; i < rows.length; i++) {
      for (int other = 0; other < rows.length; other += 16) {
        for (int k = 0; k < WIDTH; k++) {
          sums[i] += rows[i][k] * rows[other][k];
        }
      }
    }
    return sums;
  }
}
