package dev.etprof.internal.remote;

import dev.etprof.internal.Machine;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.zip.CRC32;

/**
 * The contents of the quota file. Version 1 ends after the day's bytes, and its times are the wall
 * clock's. Version 2 adds the steady clock, the account and earlier requests, and ends with a
 * CRC-32. Version 3 has all that {@link #writeVersion3} writes before that checksum.
 */
final class Quotas {
  private static final int VERSION = 3;
  private static final int CHECKSUM_BYTES = 4;
  private static final int EARLIER_REQUESTS = 16;

  Usage current = new Usage();

  /** The latest first. A process with old values, or a rollback, may bring one back. */
  final List<Usage> earlier = new ArrayList<>();

  Usage day = new Usage();

  final SteadyClock clock = new SteadyClock();
  final Account account = new Account();

  /** The names of traces that are counted as uploaded or evicted, and may still have a file. */
  final Set<String> removed = new TreeSet<>();

  /** The journal that the last process may have died with, or 0. */
  long journalId;

  long recordedBeforeJournal;

  // The process of that journal: its id, its boot, and a time at which it was alive.
  int pid;
  String bootId = "";
  long aliveAtWallMillis;

  /** What {@link Report#header} gave for the last capture. */
  String header = "";

  /** The part of the account's lost runs that reports hold or have held. */
  final long[] lostAndReported = new long[Loss.values().length];

  /** Gzipped reports that wait for their upload, by name, oldest first. */
  final Map<String, byte[]> reports = new LinkedHashMap<>();

  /** Nothing is used. */
  Quotas(Machine machine) {
    clock.start(machine);
    day.start = clock.now;
  }

  /** Throws IOException if the bytes are damaged. */
  Quotas(Machine machine, byte[] bytes) throws IOException {
    this(machine);
    DataInputStream in = new DataInputStream(new ByteArrayInputStream(bytes));
    int version = in.readInt();
    require(version >= 1 && version <= VERSION);
    current.name = in.readUTF();
    readTotals(in, current);
    readTotals(in, day);
    if (version == 1) {
      current.start = Math.min(current.start, clock.now);
      day.start = Math.min(day.start, clock.now);
    } else {
      readVersion2(in);
      if (version == VERSION) {
        readVersion3(in);
      } else {
        // The release that wrote it sent no reports, and kept no labels to send them with.
        System.arraycopy(account.lost, 0, lostAndReported, 0, lostAndReported.length);
      }
      require(in.readInt() == checksum(bytes, bytes.length - CHECKSUM_BYTES));
    }
    require(in.available() == 0);
  }

  byte[] encode() throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    DataOutputStream out = new DataOutputStream(bytes);
    out.writeInt(VERSION);
    out.writeUTF(current.name);
    writeTotals(out, current);
    writeTotals(out, day);
    out.writeLong(clock.now);
    out.writeUTF(clock.bootId);
    writeLongs(out, clock.uptime, clock.latestWall);
    out.writeUTF(""); // Version 2 had room for one removed trace.
    writeLongs(out, account.recorded, account.uploaded);
    writeLongs(out, account.lost);
    out.writeByte(earlier.size());
    for (Usage usage : earlier) {
      out.writeUTF(usage.name);
      writeTotals(out, usage);
    }
    writeVersion3(out);
    out.writeInt(checksum(bytes.toByteArray(), bytes.size()));
    return bytes.toByteArray();
  }

  /** Makes this request the current one. */
  void follow(String request) {
    Usage next = new Usage();
    next.name = request;
    next.start = clock.now;
    for (Usage usage : earlier) {
      next = usage.name.equals(request) ? usage : next;
    }
    earlier.remove(next);
    earlier.add(0, current);
    earlier.subList(Math.min(earlier.size(), EARLIER_REQUESTS), earlier.size()).clear();
    current = next;
  }

  private void readVersion2(DataInputStream in) throws IOException {
    clock.now = in.readLong();
    clock.bootId = in.readUTF();
    clock.uptime = in.readLong();
    clock.latestWall = in.readLong();
    removed.add(in.readUTF());
    removed.remove("");
    account.recorded = in.readLong();
    account.uploaded = in.readLong();
    readLongs(in, account.lost);
    for (int left = in.readUnsignedByte(); left > 0; left--) {
      Usage usage = new Usage();
      usage.name = in.readUTF();
      readTotals(in, usage);
      earlier.add(usage);
    }
  }

  private void writeVersion3(DataOutputStream out) throws IOException {
    out.writeUTF(day.name);
    for (Usage usage : allUsage()) {
      out.writeByte(usage.byModel.size());
      for (Map.Entry<String, long[]> model : usage.byModel.entrySet()) {
        out.writeUTF(model.getKey());
        writeLongs(out, model.getValue());
      }
    }
    out.writeInt(removed.size());
    for (String name : removed) {
      out.writeUTF(name);
    }
    writeLongs(out, account.died, journalId, recordedBeforeJournal, aliveAtWallMillis);
    out.writeInt(pid);
    out.writeUTF(bootId);
    writeBytes(out, header.getBytes(StandardCharsets.UTF_8));
    writeLongs(out, lostAndReported);
    out.writeByte(reports.size());
    for (Map.Entry<String, byte[]> report : reports.entrySet()) {
      out.writeUTF(report.getKey());
      writeBytes(out, report.getValue());
    }
  }

  private void readVersion3(DataInputStream in) throws IOException {
    day.name = in.readUTF();
    for (Usage usage : allUsage()) {
      for (int left = in.readUnsignedByte(); left > 0; left--) {
        usage.add(in.readUTF(), in.readLong(), in.readLong());
      }
    }
    for (int left = in.readInt(); left > 0; left--) {
      removed.add(in.readUTF());
    }
    account.died = in.readLong();
    journalId = in.readLong();
    recordedBeforeJournal = in.readLong();
    aliveAtWallMillis = in.readLong();
    pid = in.readInt();
    bootId = in.readUTF();
    header = new String(readBytes(in), StandardCharsets.UTF_8);
    readLongs(in, lostAndReported);
    for (int left = in.readUnsignedByte(); left > 0; left--) {
      reports.put(in.readUTF(), readBytes(in));
    }
  }

  private List<Usage> allUsage() {
    List<Usage> all = new ArrayList<>(earlier);
    all.add(current);
    all.add(day);
    return all;
  }

  private static void readTotals(DataInputStream in, Usage usage) throws IOException {
    usage.start = in.readLong();
    readLongs(in, usage.unlisted);
    // Version 1 has no checksum, but a negative number would grant a quota without end.
    require(usage.start >= 0 && usage.unlisted[0] >= 0 && usage.unlisted[1] >= 0);
  }

  private static void writeTotals(DataOutputStream out, Usage usage) throws IOException {
    out.writeLong(usage.start);
    writeLongs(out, usage.unlisted);
  }

  private static void readLongs(DataInputStream in, long[] values) throws IOException {
    for (int i = 0; i < values.length; i++) {
      values[i] = in.readLong();
    }
  }

  private static void writeLongs(DataOutputStream out, long... values) throws IOException {
    for (long value : values) {
      out.writeLong(value);
    }
  }

  private static byte[] readBytes(DataInputStream in) throws IOException {
    int size = in.readInt();
    require(size >= 0 && size <= in.available());
    byte[] bytes = new byte[size];
    in.readFully(bytes);
    return bytes;
  }

  private static void writeBytes(DataOutputStream out, byte[] bytes) throws IOException {
    out.writeInt(bytes.length);
    out.write(bytes);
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
