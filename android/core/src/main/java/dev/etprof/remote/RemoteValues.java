package dev.etprof.remote;

/** The activated values of Firebase Remote Config, or of any other source of settings. */
public interface RemoteValues {
  /** Returns the value as text, or null or the empty string if there is none. */
  String get(String key);
}
