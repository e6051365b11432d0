package dev.etprof.internal.remote;

import static dev.etprof.internal.TrailerKeys.JOURNAL_SLOTS;
import static dev.etprof.internal.TrailerKeys.JOURNAL_SLOT_BYTES;

import dev.etprof.internal.Exit;
import dev.etprof.internal.Ids;
import dev.etprof.internal.Json;
import dev.etprof.internal.Settings;
import dev.etprof.internal.TrailerKeys;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Builds a trace that holds no run, and tells the server of runs that died or were lost. */
final class Report {
  /** An ETDump with no run: its size, root, id, vtable, table and empty vector. */
  private static final int[] EMPTY_ETDUMP = {28, 16, 0x30304445, 0x80008, 0x40000, 8, 4, 0};

  /** The last of the trailer's exit reasons, after Android's own. */
  private static final int REBOOT = TrailerKeys.EXIT_REASON_VALUES.split(",").length - 1;

  private final Json out = new Json();

  /** {@code header} is what {@link #header} returned in the process that the report is about. */
  Report(String header) {
    out.open('{').put("time_unit", "ns").put(TrailerKeys.CAPTURE_ID, Ids.random());
    if (!header.isEmpty()) {
      out.literal(header);
    }
  }

  /** Returns the trailer's members that describe a capture of this process, as JSON text. */
  static String header(Settings settings, Map<String, String> labels, long wallMillis) {
    Json members = new Json();
    members.put(TrailerKeys.PROCESS_ID, Ids.PROCESS).put(TrailerKeys.REPORTS_DEATHS, true);
    members.put(TrailerKeys.WALL_CLOCK_NS, wallMillis * 1_000_000);
    // Only the recorder that knows ExecuTorch's version sees operators.
    boolean operators = settings.operators && labels.containsKey("executorch_version");
    members.put(TrailerKeys.LEVEL, operators ? "operators" : "runs");
    members.key(TrailerKeys.SAMPLE_RATE).literal(settings.sampleRate);
    return members.put(TrailerKeys.LABELS, labels).toString();
  }

  /** Returns the offsets of the journal's slots whose runs never ended. */
  static List<Integer> findDeaths(ByteBuffer journal) {
    List<Integer> slots = new ArrayList<>();
    boolean isClosed = journal.getInt(TrailerKeys.JOURNAL_CLOSED_AT) != 0;
    for (int i = 1; i < JOURNAL_SLOTS && !isClosed; i++) {
      int state = journal.getInt(i * JOURNAL_SLOT_BYTES + TrailerKeys.JOURNAL_STATE_AT);
      if (state == TrailerKeys.JOURNAL_STATE_RUN || state == TrailerKeys.JOURNAL_STATE_GENERATION) {
        slots.add(i * JOURNAL_SLOT_BYTES);
      }
    }
    return slots;
  }

  /** {@code exit} is null if the system keeps no records. */
  Report withDeaths(ByteBuffer journal, List<Integer> slots, Exit exit, boolean hasRebooted) {
    List<String> methods = new ArrayList<>();
    out.key(TrailerKeys.DEATHS).open('[');
    for (int slot : slots) {
      String[] text = readText(journal, slot);
      Json method = new Json().open('{').put(TrailerKeys.METHOD_MODEL, text[0]);
      method.put(TrailerKeys.METHOD_FINGERPRINT, text[1]).put(TrailerKeys.METHOD_METHOD, text[2]);
      String listed = method.close('}').toString();
      if (!methods.contains(listed)) {
        methods.add(listed);
      }
      writeRun(journal, slot, methods.indexOf(listed), text[3]);
      if (exit != null) {
        writeExit(exit, hasRebooted);
      }
      out.close('}');
    }
    out.close(']').key(TrailerKeys.METHODS).open('[');
    for (String method : methods) {
      out.literal(method);
    }
    out.close(']');
    return this;
  }

  /** Ends the report with the runs lost for each {@link Loss}, and returns its bytes. */
  byte[] encode(long[] lost) {
    out.key(TrailerKeys.LOST_RUNS).open('{');
    for (Loss why : Loss.values()) {
      if (lost[why.ordinal()] > 0) {
        out.put(why.key(), lost[why.ordinal()]);
      }
    }
    byte[] trailer = out.close('}').close('}').bytes();
    ByteBuffer file = ByteBuffer.allocate(4 * EMPTY_ETDUMP.length + 12 + trailer.length);
    file.order(ByteOrder.LITTLE_ENDIAN);
    for (int word : EMPTY_ETDUMP) {
      file.putInt(word);
    }
    file.put("ETPF".getBytes(StandardCharsets.US_ASCII)).putInt(TrailerKeys.VERSION);
    return file.putInt(trailer.length).put(trailer).array();
  }

  private void writeRun(ByteBuffer journal, int slot, int method, String tag) {
    int thermalStatus = journal.get(slot + TrailerKeys.JOURNAL_THERMAL_STATUS_AT);
    int batterySaver = journal.get(slot + TrailerKeys.JOURNAL_BATTERY_SAVER_AT);
    out.open('{').putCircumstances(method, tag, thermalStatus, batterySaver);
    int state = journal.getInt(slot + TrailerKeys.JOURNAL_STATE_AT);
    out.put(TrailerKeys.DEATH_GENERATION, state == TrailerKeys.JOURNAL_STATE_GENERATION);
    int at = slot + TrailerKeys.JOURNAL_SHAPES_AT;
    int count = journal.getInt(at);
    if (count >= 0 && count <= TrailerKeys.JOURNAL_SHAPE_NUMBERS) {
      long[] numbers = new long[count];
      for (int i = 0; i < count; i++) {
        numbers[i] = journal.getInt(at + 4 + 4 * i);
      }
      out.putShapes(numbers);
    }
  }

  private void writeExit(Exit exit, boolean hasRebooted) {
    // A later Android may have reasons that the trailer has no name for.
    int reason = exit.reason > 0 && exit.reason < REBOOT ? exit.reason : 0;
    reason = exit == Exit.NO_RECORD && hasRebooted ? REBOOT : reason;
    out.putChoice(TrailerKeys.DEATH_EXIT_REASON, TrailerKeys.EXIT_REASON_VALUES, reason)
        .put(TrailerKeys.DEATH_EXIT_STATUS, exit.status)
        .put(TrailerKeys.DEATH_EXIT_TIME_MS, exit.wallMillis);
  }

  /** Returns the model, fingerprint, method and tag. A crash may have written over the slot. */
  private static String[] readText(ByteBuffer journal, int slot) {
    int start = TrailerKeys.JOURNAL_TEXT_AT + 4;
    int size = journal.getInt(slot + TrailerKeys.JOURNAL_TEXT_AT);
    size = size < 0 || size > JOURNAL_SLOT_BYTES - start ? 0 : size;
    String text = new String(journal.array(), slot + start, size, StandardCharsets.UTF_8);
    String[] parts = text.split("\\x00", 4);
    return parts.length == 4 ? parts : new String[] {"", "", "", ""};
  }
}
