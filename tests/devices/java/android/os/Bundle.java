package android.os;

import java.util.HashMap;
import java.util.Map;

public record Bundle(Map<String, String> values) {
  public Bundle() {
    this(new HashMap<>());
  }

  public String getString(String key, String fallback) {
    return values.getOrDefault(key, fallback);
  }

  public void putString(String key, String value) {
    values.put(key, value);
  }
}
