import dev.etprof.monitor.Monitor;
import dev.etprof.monitor.MonitorOptions;
import dev.etprof.monitor.Probe;
import java.util.concurrent.TimeUnit;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.Module;
import org.pytorch.executorch.Tensor;

/** Each use of the monitor, around the classes that ExecuTorch's own library has. */
public final class MonitoredModel {
  private MonitoredModel() {}

  /** Arguments: a model that takes floats of shape [rows, 256], and the trace to write. */
  public static void main(String[] arguments) {
    String modelPath = arguments[0];
    String tracePath = arguments[1];
    Tensor input = Tensor.fromBlob(new float[4 * 256], new long[] {4, 256});

    Probe probe = Probe.of(modelPath, "forward");
    Monitor.enable();
    Module module = probe.load(() -> Module.load(modelPath));
    EValue[] out = probe.measure(input.shape(), () -> module.forward(EValue.from(input)));
    Monitor.write(tracePath);

    System.out.println(out.length + " output; " + Monitor.status());
  }

  /** Probes and shapes are made once, so this adds no allocation to the run. */
  static EValue[] runWithoutAllocation(Probe probe, Module module, long[] shape, EValue[] in) {
    long start = probe.start(shape);
    try {
      EValue[] out = module.forward(in);
      probe.stop(start, shape);
      return out;
    } catch (Throwable e) {
      probe.fail(start, shape);
      throw e;
    }
  }

  static void watchForSlowRuns() {
    Monitor.enable(MonitorOptions.builder().slowerThan(50, TimeUnit.MILLISECONDS).build());
  }

  static void chat(Probe probe, LlmModule llm, String prompt, StringBuilder answer) {
    probe.generate(
        reply ->
            llm.generate(
                prompt,
                new LlmCallback() {
                  @Override
                  public void onResult(String piece) {
                    reply.token();
                    answer.append(piece);
                  }

                  @Override
                  public void onStats(String json) {
                    reply.stats(json);
                  }
                }));
  }

  /** In an app, these two come from org.pytorch.executorch.extension.llm. */
  interface LlmModule {
    void generate(String prompt, LlmCallback callback);
  }

  interface LlmCallback {
    void onResult(String piece);

    void onStats(String json);
  }
}
