package dev.etprof.monitor;

import dev.etprof.internal.TrailerKeys;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CodingErrorAction;
import java.nio.charset.StandardCharsets;

/** A thread's id, and the tag that the app set on it. */
final class Caller {
  private static final int LONGEST_CHAR_BYTES = 3;
  private static final ThreadLocal<Caller> CURRENT =
      new ThreadLocal<Caller>() {
        @Override
        protected Caller initialValue() {
          return new Caller();
        }
      };

  final long thread = Thread.currentThread().getId();
  String tag = "";

  /** How many of our slices are open on the thread. */
  int openSlices;

  static Caller current() {
    return CURRENT.get();
  }

  /** Returns the text as a tag: never null, and no longer than a trace allows. */
  static String asTag(String text) {
    return text == null ? "" : cut(text, TrailerKeys.MAX_TAG_BYTES);
  }

  /** Returns as many whole characters as fit into that many bytes of UTF-8. */
  static String cut(String text, int bytes) {
    if (text.length() <= bytes / LONGEST_CHAR_BYTES) {
      return text;
    }
    // The encoder stops before the first character that does not fit.
    CharBuffer chars = CharBuffer.wrap(text);
    StandardCharsets.UTF_8
        .newEncoder()
        .onMalformedInput(CodingErrorAction.REPLACE)
        .encode(chars, ByteBuffer.allocate(bytes), true);
    return text.substring(0, chars.position());
  }
}
