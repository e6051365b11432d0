package dev.etprof.runner;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URLEncoder;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** What one step answers: a line of fields, and files that are named after the step's place. */
final class Reply {
  private final File folder;
  private final int place;
  private final StringBuilder line = new StringBuilder();

  Reply(File folder, int place) {
    this.folder = folder;
    this.place = place;
  }

  void put(String name, Object value) throws IOException {
    line.append(line.length() == 0 ? "" : "&").append(name).append('=');
    line.append(URLEncoder.encode(value.toString(), "UTF-8"));
  }

  CharSequence line() {
    return line;
  }

  File file(String suffix) {
    return new File(folder, place + "." + suffix);
  }

  void writeTimes(int index, long[] times) throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate(times.length * 8).order(ByteOrder.LITTLE_ENDIAN);
    bytes.asLongBuffer().put(times);
    write(file(index + ".times"), bytes.array());
  }

  static void write(File file, byte[] content) throws IOException {
    try (OutputStream stream = new FileOutputStream(file)) {
      stream.write(content);
    }
  }

  /** Writes whole numbers, each after a space. */
  static String spaced(long[] numbers) {
    StringBuilder text = new StringBuilder();
    for (long number : numbers) {
      text.append(' ').append(number);
    }
    return text.toString();
  }
}
