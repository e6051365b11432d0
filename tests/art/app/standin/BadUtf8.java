package standin;

/** The control: its native method breaks a rule of JNI that only ART's checks enforce. */
public final class BadUtf8 {
  private BadUtf8() {}

  private static native String make();

  public static void main(String[] library) {
    System.load(library[0]);
    System.out.println(make());
  }
}
