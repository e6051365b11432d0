package dev.etprof.runner;

import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.pytorch.executorch.DType;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.Module;
import org.pytorch.executorch.Tensor;

/** A method with its inputs, and the outputs of its last run. */
final class Invocation implements Timed {
  /** True during each run, and so after one that failed. */
  boolean running;

  private final Map<String, Module> models;
  private final String model;
  private final String method;
  private final EValue[] inputs;
  private EValue[] outputs;
  private long lastRunNanos;

  /** It runs whichever of the models is loaded under the step's name at the time. */
  Invocation(Step step, Map<String, Module> models) throws IOException {
    this.models = models;
    model = step.text("model");
    method = step.text("method");
    List<String> values = step.list("values");
    inputs = new EValue[values.size()];
    try (FileInputStream tensors = new FileInputStream(step.text("tensors"))) {
      for (int i = 0; i < inputs.length; i++) {
        inputs[i] = read(values.get(i), tensors.getChannel());
      }
    } catch (IOException e) {
      throw new IOException("Cannot read the inputs from " + step.text("tensors") + ".", e);
    }
  }

  @Override
  public long timeOneRun() {
    Module module = models.get(model);
    outputs = null; // large ones should not be held twice
    running = true;
    long start = System.nanoTime();
    outputs = module.execute(method, inputs);
    lastRunNanos = System.nanoTime() - start;
    running = false;
    return lastRunNanos;
  }

  @Override
  public long lastRunNanos() {
    return lastRunNanos;
  }

  /** Returns the first output of the last run. */
  EValue firstOutput() {
    return outputs[0];
  }

  void putOutputs(Reply reply) throws IOException {
    try (OutputStream tensors = new FileOutputStream(reply.file("tensors"))) {
      for (EValue output : outputs) {
        reply.put("values", write(output, tensors));
      }
    }
  }

  private static EValue read(String text, FileChannel tensors) throws IOException {
    String[] parts = text.split(" ", 2);
    switch (parts[0]) {
      case "tensor":
        return EValue.from(readTensor(Step.toNumbers(parts[1]), tensors));
      case "int":
        return EValue.from(Long.parseLong(parts[1]));
      case "double":
        return EValue.from(Double.longBitsToDouble(Long.parseLong(parts[1])));
      case "bool":
        return EValue.from(!parts[1].equals("0"));
      case "string":
        return EValue.from(parts[1]);
      default:
        return EValue.optionalNone();
    }
  }

  private static Tensor readTensor(long[] numbers, FileChannel tensors) throws IOException {
    DType dtype = DType.fromJniCode((int) numbers[0]);
    long[] shape = Arrays.copyOfRange(numbers, 1, numbers.length);
    int size = (int) Tensor.numel(shape) * dtype.elementSize();
    ByteBuffer buffer = ByteBuffer.allocateDirect(size).order(ByteOrder.nativeOrder());
    for (ByteBuffer rest = buffer.duplicate(); rest.hasRemaining(); ) {
      if (tensors.read(rest) < 0) {
        throw new IOException("The file is too short.");
      }
    }
    return Tensor.fromRawBuffer(buffer, shape, dtype);
  }

  private static String write(EValue value, OutputStream tensors) throws IOException {
    if (value.isTensor()) {
      Tensor tensor = value.toTensor();
      tensors.write(tensor.getRawBytes());
      return "tensor " + tensor.dtype().jniCode + Reply.spaced(tensor.shape());
    }
    if (value.isInt()) {
      return "int " + value.toInt();
    }
    if (value.isDouble()) {
      return "double " + Double.doubleToRawLongBits(value.toDouble());
    }
    if (value.isBool()) {
      return value.toBool() ? "bool 1" : "bool 0";
    }
    return "none";
  }
}
