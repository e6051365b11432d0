import com.sun.management.ThreadMXBean;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.Module;
import org.pytorch.executorch.Tensor;
import org.pytorch.executorch.ValueMetadata;

/**
 * The Java counterpart of bench/cpp/timer.cpp, with profiling off. Usage: JavaTimer MODEL INPUT...
 *
 * <p>Reads "forward" or "forwardInto", then N on the next line. Answers with the nanoseconds of CPU
 * time, and the bytes allocated on the Java heap, for each of N such calls.
 */
public final class JavaTimer {
  private final ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
  private final Module module;
  private final EValue[] inputs;
  private final Tensor[] targets;

  /** A field, so that the compiler cannot leave out the making of the results. */
  private EValue[] results;

  private JavaTimer(String[] args) throws IOException {
    module = Module.load(args[0], Module.LOAD_MODE_FILE, 1);
    List<ValueMetadata> wanted = module.getMethodMetadata("forward").getInputs();
    inputs = new EValue[wanted.size()];
    for (int i = 0; i < inputs.length; i++) {
      byte[] data = Files.readAllBytes(Path.of(args[i + 1]));
      ValueMetadata input = wanted.get(i);
      inputs[i] = EValue.from(Tensor.fromRawBytes(data, input.getShape(), input.getDType()));
    }
    results = module.forward(inputs);
    targets = List.of(results).stream().map(EValue::toTensor).toArray(Tensor[]::new);
  }

  public static void main(String[] args) throws IOException {
    JavaTimer timer = new JavaTimer(args);
    // Not a Scanner, whose patterns would push the model out of the caches between rounds.
    BufferedReader lines = new BufferedReader(new InputStreamReader(System.in));
    for (String command = lines.readLine(); command != null; command = lines.readLine()) {
      System.out.println(timer.answer(command, Long.parseLong(lines.readLine())));
    }
  }

  private String answer(String command, long runs) {
    Runnable call =
        switch (command) {
          case "forward" -> () -> results = module.forward(inputs);
          case "forwardInto" -> () -> module.forwardInto(inputs, targets);
          default -> throw new IllegalArgumentException("There is no command " + command);
        };
    long bytes = threads.getCurrentThreadAllocatedBytes();
    long nanos = threads.getCurrentThreadCpuTime();
    for (long i = 0; i < runs; i++) {
      call.run();
    }
    nanos = threads.getCurrentThreadCpuTime() - nanos;
    bytes = threads.getCurrentThreadAllocatedBytes() - bytes;
    return (double) nanos / runs + " " + (double) bytes / runs;
  }
}
