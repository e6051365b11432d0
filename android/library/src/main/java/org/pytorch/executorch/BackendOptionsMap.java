package org.pytorch.executorch;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * Settings that backends receive when a model is loaded.
 *
 * <p>Not thread-safe. A load takes a copy, and refuses a key of more than 63 bytes or more than 8
 * backends with an {@link ExecutorchRuntimeException}.
 */
public final class BackendOptionsMap {
  /** The backend of each option. */
  final List<String> backends = new ArrayList<>();

  final List<BackendOption> options = new ArrayList<>();

  /** Makes an empty map. */
  public BackendOptionsMap() {}

  /** Sets an option of a backend, such as "XnnpackBackend", replacing its earlier value. */
  public BackendOptionsMap setInt(String backend, String key, int value) {
    return set(backend, new BackendOption(key, value));
  }

  /** Sets an option that is a bool, such as XNNPACK's "weight_cache_enabled". */
  public BackendOptionsMap setBoolean(String backend, String key, boolean value) {
    return set(backend, new BackendOption(key, value ? 1 : 0, true));
  }

  private BackendOptionsMap set(String backend, BackendOption option) {
    Objects.requireNonNull(backend, "backend");
    for (int i = 0; i < options.size(); i++) {
      if (backends.get(i).equals(backend) && options.get(i).getKey().equals(option.getKey())) {
        options.set(i, option);
        return this;
      }
    }
    backends.add(backend);
    options.add(option);
    return this;
  }

  /** Returns whether no option is set. */
  public boolean isEmpty() {
    return options.isEmpty();
  }

  BackendOptionsMap copy() {
    BackendOptionsMap copy = new BackendOptionsMap();
    copy.backends.addAll(backends);
    copy.options.addAll(options);
    return copy;
  }
}
