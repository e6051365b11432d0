import java.io.IOException;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.util.zip.GZIPOutputStream;
import org.pytorch.executorch.ETDump;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.Module;
import org.pytorch.executorch.Tensor;

/**
 * Uploads a trace without touching the disk: only writeETDump uses the path.
 *
 * <pre>java -cp "$(etprof classpath)" UploadFromMemory.java MODEL UNWRITABLE_PATH URL</pre>
 */
public class UploadFromMemory {
  public static void main(String[] args) throws IOException {
    ETDump.enableProfiling(args[1]);
    try (Module module = Module.load(args[0])) {
      module.forward(inputsFor(module));
    }
    byte[] trace = ETDump.getETDumpData();
    ETDump.disableProfiling();
    if (trace == null) {
      return; // ETDump.status() says why
    }

    HttpURLConnection upload = (HttpURLConnection) URI.create(args[2]).toURL().openConnection();
    upload.setRequestMethod("PUT");
    upload.setRequestProperty("Content-Type", "application/gzip");
    upload.setDoOutput(true);
    try (OutputStream body = new GZIPOutputStream(upload.getOutputStream())) {
      body.write(trace);
    }
    System.out.println("Uploaded: HTTP " + upload.getResponseCode());
  }

  /** Stands for the app's own inputs. */
  private static EValue[] inputsFor(Module module) {
    return module.getMethodMetadata("forward").getInputs().stream()
        .map(input -> EValue.from(Tensor.ones(input.getShape(), input.getDType())))
        .toArray(EValue[]::new);
  }
}
