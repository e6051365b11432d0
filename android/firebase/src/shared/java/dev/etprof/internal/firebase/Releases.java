package dev.etprof.internal.firebase;

/** What is known of the releases of firebase-config, from Firebase's changelog. */
final class Releases {
  private static final int ANDROID_8 = 26;

  private Releases() {}

  /** Returns the app's version of firebase-config, or null. The AAR has a keep rule for it. */
  static String installed() {
    try {
      // A direct reference would be compiled into the version that we were built against.
      Class<?> build = Class.forName("com.google.firebase.remoteconfig.BuildConfig");
      return String.valueOf(build.getField("VERSION_NAME").get(null));
    } catch (ReflectiveOperationException e) {
      return null;
    }
  }

  /** Whether listening for real-time updates can crash the app. 22.1.2 has both fixes. */
  static boolean listenerCrashes(String version, int sdk) {
    return "21.6.2".equals(version) || ("22.1.1".equals(version) && sdk < ANDROID_8);
  }
}
