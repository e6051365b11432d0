package java.util;

/** The tests use this class of Java 17, which Android has only from version 14. */
public final class HexFormat {
  private HexFormat() {}

  public static HexFormat of() {
    return new HexFormat();
  }

  public byte[] parseHex(CharSequence digits) {
    byte[] bytes = new byte[digits.length() / 2];
    for (int i = 0; i < bytes.length; i++) {
      bytes[i] = (byte) Integer.parseInt(digits.subSequence(2 * i, 2 * i + 2).toString(), 16);
    }
    return bytes;
  }
}
