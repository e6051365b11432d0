package standin;

import static java.nio.charset.StandardCharsets.UTF_8;

import android.content.ContentProvider;
import android.content.Context;
import android.net.Uri;
import dev.etprof.internal.control.DirectControl;
import java.io.BufferedReader;
import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.pytorch.executorch.ETDump;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.Module;
import org.pytorch.executorch.Tensor;

/**
 * An app with a content provider: FILES PROVIDER SOCKET [MODEL]. Given a model, it runs it
 * for as long as it lives. The socket stands in for Binder, and takes one line a connection.
 */
public final class AppProcess {
  private interface Provider {
    InputStream open(String uri) throws IOException;
  }

  private final Provider provider;

  private AppProcess(Provider provider) {
    this.provider = provider;
  }

  public static void main(String[] arguments) throws IOException, ReflectiveOperationException {
    Crashes.endTheProcess();
    Provider provider = providerNamed(arguments[1], new File(arguments[0]));
    var timer = Executors.newSingleThreadScheduledExecutor();
    // In case the test that started it was killed.
    timer.schedule(() -> Runtime.getRuntime().halt(0), 10, TimeUnit.MINUTES);
    if (arguments.length > 3) {
      Runnable inference = inferenceOf(Module.load(arguments[3]));
      inference.run();
      timer.scheduleWithFixedDelay(inference, 0, 20, TimeUnit.MILLISECONDS);
    }
    AppProcess app = new AppProcess(provider);
    ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    server.bind(UnixDomainSocketAddress.of(arguments[2]));
    while (true) {
      try (SocketChannel caller = server.accept()) {
        String line = new BufferedReader(Channels.newReader(caller, UTF_8)).readLine();
        app.serve(List.of(line.split(" ")), Channels.newOutputStream(caller));
      } catch (IOException e) {
        // The caller hung up.
      }
    }
  }

  private static Provider providerNamed(String name, File files)
      throws ReflectiveOperationException {
    if (name.equals("dev.etprof.control.ControlProvider")) {
      return new DirectControl()::open;
    }
    var provider = (ContentProvider) Class.forName(name).getConstructor().newInstance();
    provider.attach(new Context(files));
    return uri -> provider.openFile(new Uri(uri), "r").stream();
  }

  private static Runnable inferenceOf(Module module) {
    EValue[] inputs =
        module.getMethodMetadata("forward").getInputs().stream()
            .map(input -> EValue.from(Tensor.ones(input.getShape(), input.getDType())))
            .toArray(EValue[]::new);
    return () -> module.forward(inputs);
  }

  private void serve(List<String> words, OutputStream out) throws IOException {
    PrintStream text = new PrintStream(out, true, UTF_8);
    switch (words.get(0)) {
      case "open" -> {
        try (InputStream file = provider.open(words.get(1))) {
          out.write('+');
          file.transferTo(out);
        } catch (FileNotFoundException | SecurityException e) {
          out.write('-');
          e.printStackTrace(text);
        }
      }
      case "kill" -> Runtime.getRuntime().halt(0);
      case "ping" -> text.print("alive");
      // The rest is the app's own code.
      case "enable" -> ETDump.enableProfiling();
      case "disable" -> ETDump.disableProfiling();
      case "clear" -> ETDump.clear();
      case "is-enabled" -> text.print(ETDump.isProfilingEnabled());
      case "runs-kept" -> text.print(ETDump.status().getRunsKept());
      case "data" -> out.write(ETDump.getETDumpData());
      default -> throw new IllegalArgumentException(words.get(0));
    }
  }
}
