package dev.etprof.internal.remote;

import dev.etprof.internal.Machine;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32;

/**
 * The contents of the quota file. Version 1 ends after {@code dayBytes}, and its times are the wall
 * clock's. Version 2 goes on, and ends with a CRC-32.
 */
final class Quotas {
  private static final int VERSION = 2;
  private static final int CHECKSUM_BYTES = 4;
  private static final int EARLIER_REQUESTS = 16;

  /** What one request has used. */
  static final class Usage {
    /** A hash of its values. */
    String request = "";

    long start;
    long runs;
    long bytes;
  }

  Usage current = new Usage();

  /** The latest first. A process with old values, or a rollback, may bring one back. */
  final List<Usage> earlier = new ArrayList<>();

  long dayStart;
  long dayRuns;
  long dayBytes;

  final SteadyClock clock = new SteadyClock();
  final Account account = new Account();

  /** The last trace to be counted as uploaded or evicted. A kill may have left its file. */
  String removed = "";

  /** Nothing is used. */
  Quotas(Machine machine) {
    clock.start(machine);
    dayStart = clock.now;
  }

  /** Throws IOException if the bytes are damaged. */
  Quotas(Machine machine, byte[] bytes) throws IOException {
    this(machine);
    DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes));
    int version = in.readInt();
    current = readUsage(in);
    dayStart = readCount(in);
    dayRuns = readCount(in);
    dayBytes = readCount(in);
    if (version == 1) {
      current.start = Math.min(current.start, clock.now);
      dayStart = Math.min(dayStart, clock.now);
    } else if (version == VERSION) {
      clock.now = in.readLong();
      clock.bootId = in.readUTF();
      clock.uptime = in.readLong();
      clock.latestWall = in.readLong();
      removed = in.readUTF();
      account.recorded = in.readLong();
      account.uploaded = in.readLong();
      for (int i = 0; i < account.lost.length; i++) {
        account.lost[i] = in.readLong();
      }
      for (int left = in.readUnsignedByte(); left > 0; left--) {
        earlier.add(readUsage(in));
      }
      require(in.readInt() == checksum(bytes, bytes.length - CHECKSUM_BYTES));
    }
    require((version == 1 || version == VERSION) && in.available() == 0);
  }

  byte[] encode() throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    DataOutputStream out = new DataOutputStream(bytes);
    out.writeInt(VERSION);
    writeUsage(out, current);
    writeLongs(out, dayStart, dayRuns, dayBytes);
    out.writeLong(clock.now);
    out.writeUTF(clock.bootId);
    writeLongs(out, clock.uptime, clock.latestWall);
    out.writeUTF(removed);
    writeLongs(out, account.recorded, account.uploaded);
    writeLongs(out, account.lost);
    out.writeByte(earlier.size());
    for (Usage usage : earlier) {
      writeUsage(out, usage);
    }
    out.writeInt(checksum(bytes.toByteArray(), bytes.size()));
    return bytes.toByteArray();
  }

  /** Makes this request the current one. */
  void follow(String request) {
    Usage next = new Usage();
    next.request = request;
    next.start = clock.now;
    for (Usage usage : earlier) {
      next = usage.request.equals(request) ? usage : next;
    }
    earlier.remove(next);
    earlier.add(0, current);
    earlier.subList(Math.min(earlier.size(), EARLIER_REQUESTS), earlier.size()).clear();
    current = next;
  }

  private static Usage readUsage(DataInputStream in) throws IOException {
    Usage usage = new Usage();
    usage.request = in.readUTF();
    usage.start = readCount(in);
    usage.runs = readCount(in);
    usage.bytes = readCount(in);
    return usage;
  }

  private static void writeUsage(DataOutputStream out, Usage usage) throws IOException {
    out.writeUTF(usage.request);
    writeLongs(out, usage.start, usage.runs, usage.bytes);
  }

  private static void writeLongs(DataOutputStream out, long... values) throws IOException {
    for (long value : values) {
      out.writeLong(value);
    }
  }

  /** Version 1 has no checksum, but a negative number would grant a quota without end. */
  private static long readCount(DataInputStream in) throws IOException {
    long value = in.readLong();
    require(value >= 0);
    return value;
  }

  private static int checksum(byte[] bytes, int length) {
    CRC32 crc = new CRC32();
    crc.update(bytes, 0, length);
    return (int) crc.getValue();
  }

  private static void require(boolean sound) throws IOException {
    if (!sound) {
      throw new IOException("damaged");
    }
  }
}
