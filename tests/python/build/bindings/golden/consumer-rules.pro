# Generated from schemas/jni.yaml by `python harness generate`. Do not edit.

# The native library finds these by name, and fails to load if one is gone.
-keep class org.pytorch.executorch.NativeBindings {
  native <methods>;
  static boolean handshake(byte[]);
  static java.lang.Throwable failure(int, boolean, byte[]);
}
