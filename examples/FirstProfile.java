import org.pytorch.executorch.ETDump;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.Module;
import org.pytorch.executorch.Tensor;

/**
 * A first profile, of a model that takes one 128 by 128 image.
 *
 * <pre>java -cp "$(etprof classpath)" FirstProfile.java MODEL TRACE</pre>
 */
public class FirstProfile {
  public static void main(String[] args) {
    String modelPath = args[0];
    String tracePath = args[1];
    float[] pixels = new float[3 * 128 * 128];

    try (Module module = Module.load(modelPath)) {
      EValue image = EValue.from(Tensor.fromBlob(pixels, new long[] {1, 3, 128, 128}));
      module.forward(image); // off: no tracer is attached

      ETDump.enableProfiling(tracePath); // from any thread, at any time, with no reload
      module.forward(image);
      ETDump.writeETDump(); // or getETDumpData(), to upload it
      ETDump.disableProfiling();
    }
  }
}
