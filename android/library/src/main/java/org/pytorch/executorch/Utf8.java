package org.pytorch.executorch;

import java.nio.charset.StandardCharsets;

/**
 * Text crosses JNI as real UTF-8 bytes. JNI's own strings are "modified UTF-8", which spells emoji
 * differently from a file system, and Android aborts on bytes that are not valid in it.
 */
final class Utf8 {
  private Utf8() {}

  static byte[] encode(String text) {
    return text.getBytes(StandardCharsets.UTF_8);
  }

  static byte[][] encode(String[] texts) {
    byte[][] encoded = new byte[texts.length][];
    for (int i = 0; i < texts.length; i++) {
      encoded[i] = encode(texts[i]);
    }
    return encoded;
  }

  static String decode(byte[] bytes) {
    return new String(bytes, StandardCharsets.UTF_8);
  }

  static String[] decode(byte[][] encoded) {
    String[] texts = new String[encoded.length];
    for (int i = 0; i < encoded.length; i++) {
      texts[i] = decode(encoded[i]);
    }
    return texts;
  }
}
