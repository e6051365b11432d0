package dev.etprof.monitor;

import dev.etprof.internal.Capture;

/** The capture and a probe of a simulated process, of which one JVM can hold many. */
public record Recorders(Capture capture, Probe probe) {
  public static Recorders ofNewProcess() {
    JavaRecorder recorder = new JavaRecorder();
    Probe probe = new Probe(recorder, new Origin("model.pte", "0123456789abcdef", "forward"));
    return new Recorders(new Capture(recorder, "disable() and clear()"), probe);
  }

  public static Capture processCapture() {
    return Monitor.CAPTURE;
  }
}
