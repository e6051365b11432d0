package org.pytorch.executorch;

import java.util.List;
import java.util.Objects;

/** How {@link Module#load(String, LoadOptions)} loads a model. Immutable. */
public final class LoadOptions {
  /** How your data is laid out, for the inputs and outputs that a model keeps channels-last. */
  public enum TensorOrder {
    /** As the model keeps it, {@code [N, H, W, C]}. That is what the official library does. */
    AS_EXPORTED,
    /** As {@code [N, C, H, W]}, like every other tensor. The library rearranges the data. */
    ROW_MAJOR
  }

  final String[] dataFiles;
  final int loadMode;
  final int numThreads;
  final BackendOptionsMap backendOptions;
  final String name;

  /** Null leaves it to the file. */
  final Boolean shareState;

  /** Null if it is not stated. */
  final TensorOrder tensorOrder;

  private LoadOptions(Builder builder) {
    dataFiles = builder.dataFiles;
    loadMode = builder.loadMode;
    numThreads = builder.numThreads;
    backendOptions = builder.backendOptions;
    name = builder.name;
    shareState = builder.shareState;
    tensorOrder = builder.tensorOrder;
  }

  /** Returns the options with which {@link Module#load(String)} loads. */
  public static LoadOptions defaults() {
    return builder().build();
  }

  /** Starts from the defaults. */
  public static Builder builder() {
    return new Builder();
  }

  /** Collects options. Not thread-safe. A bad value throws {@link IllegalArgumentException}. */
  public static final class Builder {
    private String[] dataFiles = {};
    private int loadMode = Module.LOAD_MODE_FILE;
    private int numThreads;
    private BackendOptionsMap backendOptions = new BackendOptionsMap();
    private String name = "model";
    private Boolean shareState;
    private TensorOrder tensorOrder;

    private Builder() {}

    /** Sets the paths of the .ptd files that hold the model's weights, in any order. */
    public Builder dataFiles(List<String> paths) {
      dataFiles = paths.toArray(new String[0]);
      return this;
    }

    /** Sets one of {@link Module}'s {@code LOAD_MODE} constants, for the model and its data. */
    public Builder loadMode(int mode) {
      if (mode < Module.LOAD_MODE_FILE || mode > Module.LOAD_MODE_MMAP_USE_MLOCK_IGNORE_ERRORS) {
        throw new IllegalArgumentException(
            "Unknown load mode " + mode + ". Use one of Module's LOAD_MODE constants.");
      }
      loadMode = mode;
      return this;
    }

    /**
     * Sets the size of the process's thread pool, up to 256. The default, 0, takes the fast cores
     * where cores differ, and otherwise half of the cores.
     *
     * @see Module#getNumThreads
     */
    public Builder numThreads(int count) {
      if (count < 0 || count > NativeBindings.MAX_THREADS) {
        throw new IllegalArgumentException(
            "numThreads must be 1 to "
                + NativeBindings.MAX_THREADS
                + ", or 0 for the default, not "
                + count);
      }
      numThreads = count;
      return this;
    }

    /**
     * Says whether the model's methods share their state, as an export with {@code
     * share_mutable_buffers} means them to. By default the file decides, and the load logs a line
     * if the file leaves a doubt.
     */
    public Builder shareState(boolean share) {
      shareState = share;
      return this;
    }

    /**
     * Says how your data is laid out for the model's channels-last inputs and outputs. Without it,
     * a run throws for such a value, unless you give it a tensor from {@link
     * Tensor#asChannelsLast}. Shapes are {@code [N, C, H, W]} either way.
     */
    public Builder tensorOrder(TensorOrder order) {
      tensorOrder = Objects.requireNonNull(order, "order");
      return this;
    }

    /** Sets the backends' options, as the map holds them now. */
    public Builder backendOptions(BackendOptionsMap options) {
      backendOptions = options.copy();
      return this;
    }

    /**
     * Names a model from a buffer or a descriptor, in messages and traces. The default is "model".
     * A model from a path always goes by its file's name.
     */
    public Builder name(String modelName) {
      name = Objects.requireNonNull(modelName, "name");
      return this;
    }

    /** Returns the options. */
    public LoadOptions build() {
      return new LoadOptions(this);
    }
  }
}
