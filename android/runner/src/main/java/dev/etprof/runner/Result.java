package dev.etprof.runner;

import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import org.pytorch.executorch.EValue;
import org.pytorch.executorch.Tensor;

/** The output folder, as the harness's {@code _suites/job.py} reads it. */
final class Result {
  private final File folder;
  private final StringBuilder lines = new StringBuilder();

  Result(File folder) throws IOException {
    if (!folder.isDirectory() && !folder.mkdirs()) {
      throw new IOException("Cannot create " + folder);
    }
    this.folder = folder;
  }

  /** Adds a line. Properties.store would load time zones for its date, which slows each job. */
  void put(String key, Object value) {
    lines.append(key).append('=');
    for (char c : value.toString().toCharArray()) {
      if (c < ' ' || c > '~' || c == '\\') {
        lines.append(String.format(Locale.ROOT, "\\u%04x", (int) c));
      } else {
        lines.append(c);
      }
    }
    lines.append('\n');
  }

  /** Nanoseconds, as big-endian 64-bit integers. */
  void putTimes(String subject, long[] times) throws IOException {
    try (DataOutputStream file = new DataOutputStream(open(subject + ".times.bin"))) {
      for (long time : times) {
        file.writeLong(time);
      }
    }
  }

  void putOutputs(String subject, EValue[] outputs) throws IOException {
    put(subject + ".outputs", outputs.length);
    for (int i = 0; i < outputs.length; i++) {
      String key = subject + ".output." + i;
      EValue output = outputs[i];
      if (output.isTensor()) {
        putTensor(key, output.toTensor());
      } else if (output.isInt()) {
        put(key + ".int", output.toInt());
      } else if (output.isDouble()) {
        put(key + ".double", output.toDouble());
      } else if (output.isBool()) {
        put(key + ".bool", output.toBool());
      }
    }
  }

  File traceFile(String subject) {
    return new File(folder, subject + ".etdump");
  }

  /** The last line tells a whole file from one that a dying process left. */
  void finish() throws IOException {
    put("finished", true);
    write("result.properties", lines.toString().getBytes(StandardCharsets.US_ASCII));
  }

  private void putTensor(String key, Tensor tensor) throws IOException {
    StringBuilder shape = new StringBuilder();
    for (long size : tensor.shape()) {
      shape.append(size).append(' ');
    }
    put(key + ".dtype", tensor.dtype().jniCode);
    put(key + ".shape", shape);
    write(key + ".bin", tensor.getRawBytes());
  }

  private void write(String name, byte[] content) throws IOException {
    try (OutputStream file = open(name)) {
      file.write(content);
    }
  }

  private OutputStream open(String name) throws IOException {
    return new BufferedOutputStream(new FileOutputStream(new File(folder, name)));
  }
}
