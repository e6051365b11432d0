package org.pytorch.executorch;

import java.util.Objects;

/** One integer setting of a backend. Immutable. */
public final class BackendOption {
  /** The backend then gets the value as a bool. */
  final boolean isBoolean;

  private final String key;
  private final int value;

  /** Makes a setting. The backend defines its keys. */
  public BackendOption(String key, int value) {
    this(key, value, false);
  }

  BackendOption(String key, int value, boolean isBoolean) {
    this.isBoolean = isBoolean;
    this.key = Objects.requireNonNull(key, "key");
    this.value = value;
  }

  /** Returns the setting's name. */
  public String getKey() {
    return key;
  }

  /** Returns the setting's value. */
  public int getValue() {
    return value;
  }
}
