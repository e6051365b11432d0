package dev.etprof.remote;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.UUID;
import java.util.concurrent.TimeUnit;

/** What the current request and the current day have used, kept on disk across launches. */
final class Ledger {
  private static final int VERSION = 1;
  private static final long DAY_MILLIS = TimeUnit.DAYS.toMillis(1);

  private final File file;
  private String request = "";
  private long dayStartMillis;
  private boolean unsaved;

  long requestStartMillis;
  long requestRuns;
  long requestBytes;
  long dayRuns;
  long dayBytes;

  /** A missing file has used nothing. One that cannot be read has used up the day. */
  Ledger(File file, long now) {
    this.file = file;
    if (!file.exists()) {
      return;
    }
    try (DataInputStream in = new DataInputStream(new FileInputStream(file))) {
      if (in.readInt() != VERSION) {
        throw new IOException("unknown version");
      }
      request = in.readUTF();
      requestStartMillis = in.readLong();
      requestRuns = in.readLong();
      requestBytes = in.readLong();
      dayStartMillis = in.readLong();
      dayRuns = in.readLong();
      dayBytes = in.readLong();
    } catch (IOException e) {
      request = "";
      dayStartMillis = now;
      dayRuns = Long.MAX_VALUE;
      unsaved = true;
    }
  }

  /** Opens a new account for a new request, or a new day. */
  void open(String identity, long now) throws IOException {
    String hash = UUID.nameUUIDFromBytes(identity.getBytes(StandardCharsets.UTF_8)).toString();
    if (!hash.equals(request)) {
      request = hash;
      requestStartMillis = now;
      requestRuns = requestBytes = 0;
      unsaved = true;
    }
    if (now - dayStartMillis >= DAY_MILLIS) {
      dayStartMillis = now;
      dayRuns = dayBytes = 0;
      unsaved = true;
    }
    // A clock that is set back gives no quota back, and must not put off the ends by years.
    if (now < dayStartMillis || now < requestStartMillis) {
      dayStartMillis = Math.min(dayStartMillis, now);
      requestStartMillis = Math.min(requestStartMillis, now);
      unsaved = true;
    }
    if (unsaved) {
      save();
    }
  }

  void charge(long runs, long bytes) throws IOException {
    requestRuns += runs;
    dayRuns += runs;
    requestBytes += bytes;
    dayBytes += bytes;
    unsaved = true;
    save();
  }

  private void save() throws IOException {
    file.getParentFile().mkdirs();
    File partial = new File(file + ".partial");
    try (FileOutputStream stream = new FileOutputStream(partial);
        DataOutputStream out = new DataOutputStream(stream)) {
      out.writeInt(VERSION);
      out.writeUTF(request);
      out.writeLong(requestStartMillis);
      out.writeLong(requestRuns);
      out.writeLong(requestBytes);
      out.writeLong(dayStartMillis);
      out.writeLong(dayRuns);
      out.writeLong(dayBytes);
      stream.getFD().sync();
    }
    if (!partial.renameTo(file)) {
      throw new IOException("cannot replace " + file);
    }
    unsaved = false;
  }
}
