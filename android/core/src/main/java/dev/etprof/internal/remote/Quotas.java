package dev.etprof.internal.remote;

import dev.etprof.internal.Machine;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.zip.CRC32;

/**
 * The contents of the quota file. Version 1 ends after {@code dayBytes}, and its times are the wall
 * clock's. Version 2 goes on, and ends with a CRC-32.
 */
final class Quotas {
  private static final int VERSION = 2;
  private static final int CHECKSUM_BYTES = 4;

  /** A hash of the request that the next three belong to. */
  String request = "";

  long requestStart;
  long requestRuns;
  long requestBytes;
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
    request = in.readUTF();
    requestStart = readCount(in);
    requestRuns = readCount(in);
    requestBytes = readCount(in);
    dayStart = readCount(in);
    dayRuns = readCount(in);
    dayBytes = readCount(in);
    if (version == 1) {
      requestStart = Math.min(requestStart, clock.now);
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
      require(in.readInt() == checksum(bytes, bytes.length - CHECKSUM_BYTES));
    }
    require((version == 1 || version == VERSION) && in.available() == 0);
  }

  byte[] encode() throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    DataOutputStream out = new DataOutputStream(bytes);
    out.writeInt(VERSION);
    out.writeUTF(request);
    writeLongs(out, requestStart, requestRuns, requestBytes, dayStart, dayRuns, dayBytes);
    out.writeLong(clock.now);
    out.writeUTF(clock.bootId);
    writeLongs(out, clock.uptime, clock.latestWall);
    out.writeUTF(removed);
    writeLongs(out, account.recorded, account.uploaded);
    writeLongs(out, account.lost);
    out.writeInt(checksum(bytes.toByteArray(), bytes.size()));
    return bytes.toByteArray();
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
