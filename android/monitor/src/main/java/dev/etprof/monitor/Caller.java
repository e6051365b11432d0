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

  static Caller current() {
    return CURRENT.get();
  }

  void setTag(String text) {
    tag = text == null ? "" : text;
    if (tag.length() > TrailerKeys.MAX_TAG_BYTES / LONGEST_CHAR_BYTES) {
      // The encoder stops before the first character that does not fit.
      CharBuffer chars = CharBuffer.wrap(tag);
      StandardCharsets.UTF_8
          .newEncoder()
          .onMalformedInput(CodingErrorAction.REPLACE)
          .encode(chars, ByteBuffer.allocate(TrailerKeys.MAX_TAG_BYTES), true);
      tag = tag.substring(0, chars.position());
    }
  }
}
