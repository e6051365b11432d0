package org.pytorch.executorch;

import java.util.Collections;
import java.util.List;

/** What a method takes, gives and runs on. Immutable, and valid after its module is destroyed. */
public final class MethodMetadata {
  private final String name;
  private final String[] backends;
  private final List<ValueMetadata> inputs;
  private final List<ValueMetadata> outputs;

  MethodMetadata(
      String name, String[] backends, List<ValueMetadata> inputs, List<ValueMetadata> outputs) {
    this.name = name;
    this.backends = backends;
    this.inputs = Collections.unmodifiableList(inputs);
    this.outputs = Collections.unmodifiableList(outputs);
  }

  /** Returns the method's name. */
  public String getName() {
    return name;
  }

  /** Returns the backends that the method delegates to, each once. */
  public String[] getBackends() {
    return backends.clone();
  }

  /** Returns the inputs, in the order in which they are passed. */
  public List<ValueMetadata> getInputs() {
    return inputs;
  }

  /** Returns the outputs, in the order in which they are returned. */
  public List<ValueMetadata> getOutputs() {
    return outputs;
  }

  @Override
  public String toString() {
    return name + inputs + " -> " + outputs;
  }
}
