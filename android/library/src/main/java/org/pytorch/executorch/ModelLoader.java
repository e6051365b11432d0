package org.pytorch.executorch;

import java.io.FileDescriptor;
import java.nio.ByteBuffer;

/** Checks where a model is to come from, and has native code load it. */
final class ModelLoader {
  private ModelLoader() {}

  static NativeModel fromPath(String path, LoadOptions options) {
    ExecuTorchRuntime.validateFilePath(path, "model");
    prepare(options);
    return load(path, null, NativeBindings.NO_DESCRIPTOR, 0, 0, options);
  }

  static NativeModel fromBuffer(ByteBuffer buffer, LoadOptions options) {
    ByteBuffer model = Shapes.requireDirect(buffer).slice();
    prepare(options);
    return load(options.name, model, NativeBindings.NO_DESCRIPTOR, 0, model.capacity(), options);
  }

  static NativeModel fromDescriptor(
      FileDescriptor file, long offset, long length, LoadOptions options) {
    if (offset < 0 || length < -1) {
      throw new IllegalArgumentException(
          "Cannot load model: the offset " + offset + " or the length " + length + " is negative");
    }
    prepare(options);
    try (Descriptor descriptor = new Descriptor(file)) {
      int number = descriptor.number();
      if (number < 0) {
        throw new IllegalArgumentException("Cannot load model: the file descriptor is closed");
      }
      return load(options.name, null, number, offset, length, options);
    }
  }

  private static void prepare(LoadOptions options) {
    for (String path : options.dataFiles) {
      ExecuTorchRuntime.validateFilePath(path, "data file");
    }
    NativeLibrary.load();
  }

  private static NativeModel load(
      String name, ByteBuffer buffer, int descriptor, long offset, long length, LoadOptions how) {
    BackendOptionsMap map = how.backendOptions;
    String[] keys = new String[map.options.size()];
    long[] kinds = new long[keys.length];
    long[] values = new long[keys.length];
    for (int i = 0; i < keys.length; i++) {
      keys[i] = map.options.get(i).getKey();
      kinds[i] = map.options.get(i).isBoolean ? NativeBindings.KIND_BOOL : NativeBindings.KIND_INT;
      values[i] = map.options.get(i).getValue();
    }
    long address =
        NativeBindings.loadModel(
            name,
            buffer,
            descriptor,
            offset,
            length,
            how.dataFiles,
            how.loadMode,
            how.numThreads,
            how.shareState == null ? -1 : how.shareState ? 1 : 0,
            map.backends.toArray(new String[0]),
            keys,
            kinds,
            values);
    return new NativeModel(address, buffer, name, how.tensorOrder);
  }
}
