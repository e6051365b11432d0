package dev.etprof.monitor;

import dev.etprof.internal.TrailerKeys;
import dev.etprof.monitor.Snapshot.Run;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.List;

/**
 * Writes the FlatBuffer of schemas/etdump.fbs for runs of one event each. Every run then has the
 * same size, so the file is written from front to back:
 *
 * <pre>size, root offset, "ED00" | vtables | ETDump | runs | strings | trailer</pre>
 */
final class EtdumpWriter {
  // A vtable is its own size, its table's size, then the offset of each field or 0.
  private static final short[] VTABLES = {
    8, 8, 0, 4, // ETDump: run_data
    12, 12, 4, 0, 0, 8, // RunData: name, events
    6, 8, 4, 0, // Event: profile_event; padding
    20, 32, 4, 8, 12, 0, 0, 0, 16, 24 // ProfileEvent: name, chain, instruction, start, end
  };
  private static final int ETDUMP_VTABLE = 12;
  private static final int RUN_VTABLE = 20;
  private static final int EVENT_VTABLE = 32;
  private static final int PROFILE_VTABLE = 40;
  private static final int ROOT = 60;
  private static final int RUN_BYTES = 64;
  private static final int TRAILER_HEADER_BYTES = 12;

  /** The names of a run and its event: an inference's, then a load's. */
  private static final String[] NAMES = {
    "Execute", "Method::execute", "Default", "Program::load_method"
  };

  /** Room for any of them, with its length and its final zero. */
  private static final int NAME_BYTES = 32;

  private final ByteBuffer out;

  private EtdumpWriter(int size) {
    out = ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
  }

  static byte[] write(List<Run> runs, byte[] trailer) {
    int firstRun = (ROOT + 12 + 4 * runs.size() + 7) & ~7; // times are aligned to 8
    int names = firstRun + RUN_BYTES * runs.size();
    int end = names + NAME_BYTES * NAMES.length;
    EtdumpWriter writer = new EtdumpWriter(end + TRAILER_HEADER_BYTES + trailer.length);
    writer.writeHeader(end, runs.size(), firstRun);
    for (Run run : runs) {
      writer.writeRun(run, names + (run.isLoad() ? 2 * NAME_BYTES : 0));
    }
    for (String name : NAMES) {
      writer.out.putInt(name.length()).put(ascii(name));
      writer.out.put(new byte[NAME_BYTES - 4 - name.length()]);
    }
    writer.out.put(ascii("ETPF")).putInt(TrailerKeys.VERSION).putInt(trailer.length).put(trailer);
    return writer.out.array();
  }

  private void writeHeader(int end, int runs, int firstRun) {
    out.putInt(end - 4);
    link(ROOT);
    out.put(ascii("ED00"));
    for (short number : VTABLES) {
      out.putShort(number);
    }
    startTable(ETDUMP_VTABLE);
    link(out.position() + 4);
    out.putInt(runs);
    for (int i = 0; i < runs; i++) {
      link(firstRun + i * RUN_BYTES);
    }
    out.put(new byte[firstRun - out.position()]);
  }

  private void writeRun(Run run, int names) {
    startTable(RUN_VTABLE);
    link(names);
    link(out.position() + 4);
    out.putInt(1); // the number of events
    link(out.position() + 8);
    out.putInt(0); // padding
    startTable(EVENT_VTABLE);
    link(out.position() + 4);
    startTable(PROFILE_VTABLE);
    link(names + NAME_BYTES);
    out.putInt(-1).putInt(0); // as ExecuTorch marks an event outside the instructions
    out.putLong(run.get(RunStore.START)).putLong(run.get(RunStore.END));
  }

  private void startTable(int vtable) {
    out.putInt(out.position() - vtable);
  }

  private void link(int target) {
    out.putInt(target - out.position());
  }

  private static byte[] ascii(String text) {
    return text.getBytes(StandardCharsets.US_ASCII);
  }
}
