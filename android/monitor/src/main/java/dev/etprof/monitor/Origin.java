package dev.etprof.monitor;

import dev.etprof.internal.Platform;
import dev.etprof.internal.SliceNames;
import dev.etprof.internal.TrailerKeys;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Locale;
import java.util.Objects;
import java.util.zip.CRC32;

/** One method of one model. docs/trace-format.md defines the fingerprint. */
final class Origin {
  private static final int PART_BYTES = 128 << 10;

  final String model;
  final String fingerprint;
  final String method;
  final String sliceName;

  /** Names the model's quota. It is the fingerprint if known, which survives a rename. */
  final String quotaKey;

  /** The fingerprint and method, which stay the same under any name; or null. */
  final String identity;

  /** The model, fingerprint and method in UTF-8, each with a NUL after it. */
  final byte[] journalText;

  private final int hash;

  Origin(String path, String fingerprint, String method) {
    model = new File(path).getName();
    this.fingerprint = fingerprint;
    this.method = Objects.requireNonNull(method, "method");
    hash = Arrays.hashCode(new String[] {model, fingerprint, method});
    sliceName = SliceNames.of(model, method);
    quotaKey = fingerprint.isEmpty() ? model : fingerprint;
    identity = fingerprint.isEmpty() ? null : fingerprint + method;
    String text = forJournal(model) + '\0' + fingerprint + '\0' + forJournal(method) + '\0';
    journalText = text.getBytes(StandardCharsets.UTF_8);
  }

  private static String forJournal(String name) {
    return Caller.cut(name.replace('\0', '?'), TrailerKeys.JOURNAL_NAME_BYTES);
  }

  static Origin ofFile(String path, String method) {
    try (RandomAccessFile file = new RandomAccessFile(Objects.requireNonNull(path, "path"), "r")) {
      long size = file.length();
      byte[] ends = new byte[(int) Math.min(size, 2 * PART_BYTES)];
      int head = Math.min(ends.length, PART_BYTES);
      file.readFully(ends, 0, head);
      file.seek(size - (ends.length - head));
      file.readFully(ends, head, ends.length - head);
      return new Origin(path, fingerprint(ends, size), method);
    } catch (IOException e) {
      Platform.warn("Traces will have no fingerprint for a model that cannot be read: " + e);
      return new Origin(path, "", method);
    }
  }

  static Origin ofBuffer(String name, ByteBuffer model, String method) {
    ByteBuffer bytes = model.slice();
    int size = bytes.remaining();
    byte[] ends = new byte[Math.min(size, 2 * PART_BYTES)];
    int head = Math.min(ends.length, PART_BYTES);
    bytes.get(ends, 0, head);
    Buffer cursor = bytes; // ByteBuffer's own position(int) is newer than Android 6
    cursor.position(size - (ends.length - head));
    bytes.get(ends, head, ends.length - head);
    return new Origin(name, fingerprint(ends, size), method);
  }

  private static String fingerprint(byte[] ends, long size) {
    CRC32 crc = new CRC32();
    crc.update(ends);
    return String.format(Locale.ROOT, "%08x%08x", crc.getValue(), (int) size);
  }

  @Override
  public boolean equals(Object other) {
    if (other == this || !(other instanceof Origin)) {
      return other == this;
    }
    Origin that = (Origin) other;
    return model.equals(that.model)
        && fingerprint.equals(that.fingerprint)
        && method.equals(that.method);
  }

  @Override
  public int hashCode() {
    return hash;
  }
}
