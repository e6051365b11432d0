package android.os;

/** Android's framework is not part of ART. This and its neighbours hold what the AARs use. */
public final class Build {
  public static final String UNKNOWN = "unknown";
  public static final String MODEL = "host";
  public static final String MANUFACTURER = "none";
  public static final String[] SUPPORTED_32_BIT_ABIS = {};
  public static final String[] SUPPORTED_64_BIT_ABIS = {"x86_64"};

  private Build() {}

  public static final class VERSION {
    public static final int SDK_INT = 29;
    public static final String RELEASE = "10";

    private VERSION() {}
  }
}
