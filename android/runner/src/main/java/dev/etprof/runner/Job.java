package dev.etprof.runner;

import java.io.DataInputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import org.pytorch.executorch.DType;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.Tensor;

/** The job file, as the harness's {@code _suites/job.py} writes it. A list is KEY.0, KEY.1, ... */
final class Job {
  private final Properties values = new Properties();

  Job(File file) throws IOException {
    try (InputStream stream = new FileInputStream(file)) {
      values.load(stream);
    }
  }

  String text(String key) {
    String value = values.getProperty(key);
    if (value == null) {
      throw new IllegalArgumentException(
          "The job lacks " + key + ". The harness and the runner are of different versions.");
    }
    return value;
  }

  long number(String key) {
    return Long.parseLong(text(key));
  }

  List<String> list(String key) {
    List<String> items = new ArrayList<>();
    while (values.containsKey(key + "." + items.size())) {
      items.add(text(key + "." + items.size()));
    }
    return items;
  }

  Phase phase(String name) {
    return new Phase(
        (int) number(name + ".min_runs"),
        (int) number(name + ".max_runs"),
        number(name + ".max_ns"));
  }

  /** The tensors' bytes lie one after the other in the file that {@code tensors} names. */
  EValue[] inputs(String subject) throws IOException {
    List<String> kinds = list(subject + ".input");
    EValue[] inputs = new EValue[kinds.size()];
    String file = text(subject + ".tensors");
    try (DataInputStream tensors = new DataInputStream(new FileInputStream(file))) {
      for (int i = 0; i < inputs.length; i++) {
        inputs[i] = input(kinds.get(i), subject + ".input." + i, tensors);
      }
    }
    return inputs;
  }

  private EValue input(String kind, String key, DataInputStream tensors) throws IOException {
    switch (kind) {
      case "tensor":
        return EValue.from(tensor(key, tensors));
      case "int":
        return EValue.from(number(key + ".value"));
      case "double":
        return EValue.from(Double.longBitsToDouble(number(key + ".value")));
      case "bool":
        return EValue.from(number(key + ".value") != 0);
      case "string":
        return EValue.from(text(key + ".value"));
      case "none":
        return EValue.optionalNone();
      default:
        throw new IllegalArgumentException(key + " is a " + kind + ", which Java cannot pass.");
    }
  }

  private Tensor tensor(String key, DataInputStream tensors) throws IOException {
    long[] shape = new long[list(key + ".shape").size()];
    for (int i = 0; i < shape.length; i++) {
      shape[i] = number(key + ".shape." + i);
    }
    DType dtype = DType.fromJniCode((int) number(key + ".dtype"));
    byte[] bytes = new byte[(int) Tensor.numel(shape) * dtype.elementSize()];
    tensors.readFully(bytes);
    ByteBuffer buffer = ByteBuffer.allocateDirect(bytes.length).order(ByteOrder.nativeOrder());
    buffer.duplicate().put(bytes);
    return Tensor.fromRawBuffer(buffer, shape, dtype);
  }
}
