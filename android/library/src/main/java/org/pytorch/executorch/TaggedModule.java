package org.pytorch.executorch;

/**
 * Runs a module with a tag of its own, which suits coroutines and any other code that shares
 * threads. {@link Module#tagged} makes one. It is immutable, and works until the module is
 * destroyed. Its methods behave as {@link Module}'s of the same names.
 */
public final class TaggedModule {
  final byte[] tag;
  final long position;
  private final NativeModel model;

  TaggedModule(NativeModel model, byte[] tag, long position) {
    this.model = model;
    this.tag = tag;
    this.position = position;
  }

  /**
   * Returns a view whose runs also say how many tokens a language model has been given before them,
   * as {@link ETDump#setPosition} does for a thread.
   */
  public TaggedModule atPosition(long tokens) {
    return new TaggedModule(model, tag, tokens);
  }

  /** Runs the {@code forward} method. */
  public EValue[] forward(EValue... inputs) {
    return model.run(Module.FORWARD, inputs, this);
  }

  /** Runs a method. */
  public EValue[] execute(String methodName, EValue... inputs) {
    return model.run(methodName, inputs, this);
  }

  /** Runs the {@code forward} method, and copies its results into the caller's tensors. */
  public void forwardInto(EValue[] inputs, Tensor[] outputs) {
    model.runInto(Module.FORWARD, inputs, outputs, this);
  }

  /** Runs a method, and copies its results into the caller's tensors. */
  public void executeInto(String methodName, EValue[] inputs, Tensor[] outputs) {
    model.runInto(methodName, inputs, outputs, this);
  }

  /** Runs a method, and copies only some rows of its first output. */
  public void executeRowsInto(String methodName, EValue[] inputs, long firstRow, Tensor rows) {
    model.runRowsInto(methodName, inputs, firstRow, rows, this);
  }
}
