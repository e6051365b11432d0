package org.pytorch.executorch;

import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;

/**
 * The one owner of a native model.
 *
 * <p>Every use of the address is synchronized. That makes calls take turns with {@link #destroy},
 * and keeps this object reachable, so that the collector cannot free the model in mid-call.
 */
final class NativeModel {
  private final long address;
  private final ModelReaper.Ticket ticket;
  private final Map<String, NativeMethod> methods = new LinkedHashMap<>();
  private final int threadCount;

  /** Set before destroy() waits for the lock, so that busy threads cannot keep it waiting. */
  private volatile boolean destroyed;

  NativeModel(long address, ByteBuffer borrowed, String name, LoadOptions.TensorOrder order) {
    this.address = address;
    synchronized (this) {
      ticket = ModelReaper.watch(this, address, borrowed);
      threadCount = NativeBindings.threadCount(address);
      String[] names = NativeBindings.methodNames(address);
      for (int i = 0; i < names.length; i++) {
        methods.put(names[i], new NativeMethod(address, i, names[i], name, order));
      }
    }
  }

  synchronized EValue[] run(String name, EValue[] inputs, TaggedModule tagged) {
    return find(name).run(inputs, tagged);
  }

  synchronized void runInto(String name, EValue[] inputs, Tensor[] outputs, TaggedModule tagged) {
    find(name).runInto(inputs, outputs, tagged);
  }

  synchronized void runRowsInto(
      String name, EValue[] inputs, long firstRow, Tensor rows, TaggedModule tagged) {
    find(name).runRowsInto(inputs, firstRow, rows, tagged);
  }

  synchronized void loadMethod(String name) {
    NativeBindings.loadMethod(address, find(name).index);
  }

  String[] methodNames() {
    requireAlive();
    return methods.keySet().toArray(new String[0]);
  }

  MethodMetadata metadata(String name) {
    requireAlive();
    NativeMethod method = methods.get(name);
    if (method == null) {
      throw new IllegalArgumentException(noSuchMethod(name));
    }
    return method.metadata;
  }

  int threadCount() {
    requireAlive();
    return threadCount;
  }

  void destroy() {
    destroyed = true;
    synchronized (this) {
      ticket.free();
    }
  }

  void requireAlive() {
    if (destroyed) {
      throw new IllegalStateException("The module has been destroyed. Load the model again.");
    }
  }

  private NativeMethod find(String name) {
    requireAlive();
    NativeMethod method = methods.get(Objects.requireNonNull(name, "methodName"));
    if (method == null) {
      throw new ExecutorchRuntimeException.ExecutorchInvalidArgumentException(noSuchMethod(name));
    }
    return method;
  }

  private String noSuchMethod(String name) {
    return "The model has no method named '" + name + "'. Use one of " + methods.keySet() + ".";
  }
}
