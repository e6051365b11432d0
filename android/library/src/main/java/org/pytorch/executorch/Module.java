package org.pytorch.executorch;

import java.io.Closeable;
import java.io.FileDescriptor;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;

/**
 * A loaded ExecuTorch model. On a desktop, import it by name: a wildcard import clashes with {@code
 * java.lang.Module}.
 *
 * <p><b>Ownership.</b> A module holds native memory until {@link #destroy} or {@link #close}. One
 * that is never destroyed is freed some time after garbage collection. After {@code destroy}, every
 * other method throws {@link IllegalStateException}.
 *
 * <p><b>Threads.</b> Any thread may call any method. Runs of one module take turns; different
 * modules run side by side, but XNNPACK's parts of them wait for each other unless its option
 * "workspace_sharing_mode" is 0 and "weight_cache_enabled" is false. With more than one thread,
 * modules also take turns in the process's thread pool, one operator at a time.
 *
 * <p><b>Errors.</b> Loading throws {@link IllegalArgumentException} for a bad option, or a path
 * that is null, absent or unreadable; {@link ExecutorchRuntimeException} for a file that is not a
 * whole model, or whose weights or operators are missing; and {@link UnsatisfiedLinkError} if the
 * native library is missing or from another build. A run that fails or is refused throws {@link
 * ExecutorchRuntimeException} and leaves the module usable.
 */
public class Module implements Closeable {
  /** Reads the file into memory: the default, and the only mode that is safe if it then changes. */
  public static final int LOAD_MODE_FILE = NativeBindings.LOAD_MODE_FILE;

  /** Maps the file. Cutting or overwriting it while the module lives can crash the process. */
  public static final int LOAD_MODE_MMAP = NativeBindings.LOAD_MODE_MMAP;

  /** Maps the file and locks it in memory. The load fails if the system refuses. */
  public static final int LOAD_MODE_MMAP_USE_MLOCK = NativeBindings.LOAD_MODE_MLOCK;

  /** Maps the file and locks it in memory if the system allows. */
  public static final int LOAD_MODE_MMAP_USE_MLOCK_IGNORE_ERRORS =
      NativeBindings.LOAD_MODE_MLOCK_IGNORE_ERRORS;

  static final String FORWARD = "forward";
  private static final String DEFAULT_TRACE_PATH = "/data/local/tmp/result.etdump";

  private final NativeModel model;

  private Module(NativeModel model) {
    this.model = model;
  }

  /** Loads a .pte file, and its {@code forward} method if it has one. */
  public static Module load(String modelPath) {
    return load(modelPath, LOAD_MODE_FILE, 0);
  }

  /** Loads a .pte file in one of the {@code LOAD_MODE}s. */
  public static Module load(String modelPath, int loadMode) {
    return load(modelPath, loadMode, 0);
  }

  /** Loads a .pte file, asking for a {@linkplain LoadOptions.Builder#numThreads thread count}. */
  public static Module load(String modelPath, int loadMode, int numThreads) {
    return load(modelPath, new BackendOptionsMap(), loadMode, numThreads);
  }

  /** Loads a .pte file with options for its backends. */
  public static Module load(String modelPath, BackendOptionsMap options) {
    return load(modelPath, options, LOAD_MODE_FILE, 0);
  }

  /** Loads a .pte file with options for its backends, in one of the {@code LOAD_MODE}s. */
  public static Module load(String modelPath, BackendOptionsMap options, int loadMode) {
    return load(modelPath, options, loadMode, 0);
  }

  /** Loads a .pte file with options for its backends, a load mode and a thread count. */
  public static Module load(
      String modelPath, BackendOptionsMap options, int loadMode, int numThreads) {
    LoadOptions.Builder builder = LoadOptions.builder().backendOptions(options);
    return load(modelPath, builder.loadMode(loadMode).numThreads(numThreads).build());
  }

  /** Loads a .pte file whose weights are in .ptd files, given in any order. */
  public static Module load(String modelPath, List<String> dataFiles) {
    return load(modelPath, LoadOptions.builder().dataFiles(dataFiles).build());
  }

  /** Loads a .pte file with any of the options. */
  public static Module load(String modelPath, LoadOptions options) {
    return new Module(ModelLoader.fromPath(modelPath, options));
  }

  /**
   * Loads a model from a direct buffer, between its position and its limit, which do not move.
   *
   * <p>The module keeps the buffer alive and reads it in place, so its bytes must not change until
   * the module is destroyed. Bytes that do not start at a multiple of 16 in memory are copied.
   */
  public static Module load(ByteBuffer model, LoadOptions options) {
    return new Module(ModelLoader.fromBuffer(model, options));
  }

  /** Loads a model from part of an open file, with the default options. */
  public static Module load(FileDescriptor file, long offset, long length) {
    return load(file, offset, length, LoadOptions.defaults());
  }

  /**
   * Loads a model from part of an open file, such as an uncompressed asset that {@code
   * AssetManager.openFd} opened. The descriptor stays the caller's, who may close it once this
   * returns. Its position is neither used nor moved.
   *
   * @param offset where the model starts, in bytes
   * @param length the model's size in bytes, or -1 for the rest of the file
   */
  public static Module load(FileDescriptor file, long offset, long length, LoadOptions options) {
    return new Module(ModelLoader.fromDescriptor(file, offset, length, options));
  }

  /** Runs the {@code forward} method, as {@link #execute} does. */
  public EValue[] forward(EValue... inputs) {
    return model.run(FORWARD, inputs, null);
  }

  /**
   * Runs a method, loading it on first use. The inputs are copied before the model sees them.
   *
   * @return new values that belong to the caller
   * @throws ExecutorchRuntimeException if there is no such method, if the inputs' count, kinds,
   *     types or shapes are not the model's, if a value is channels-last and no {@linkplain
   *     LoadOptions.Builder#tensorOrder order} is stated, or if the run fails
   */
  public EValue[] execute(String methodName, EValue... inputs) {
    return model.run(methodName, inputs, null);
  }

  /** Runs the {@code forward} method, as {@link #executeInto} does. */
  public void forwardInto(EValue[] inputs, Tensor[] outputs) {
    model.runInto(FORWARD, inputs, outputs, null);
  }

  /**
   * Runs a method and copies its results into the caller's tensors, with no allocation on the Java
   * heap unless an input is a string. A tensor may be both an input and an output.
   *
   * @param outputs one entry for each output: a tensor of exactly its type and shape, or null to
   *     skip it
   * @throws ExecutorchRuntimeException as {@link #execute} does, or if a tensor does not fit its
   *     output. That is found before the run, unless the output's shape is dynamic.
   */
  public void executeInto(String methodName, EValue[] inputs, Tensor[] outputs) {
    model.runInto(methodName, inputs, outputs, null);
  }

  /**
   * Runs a method and copies only some rows of its first output, such as the last token's logits. A
   * row is the output's last dimension. The other outputs are skipped.
   *
   * @param rows a tensor of the output's type, whose shape is the number of rows and their length
   * @throws ExecutorchRuntimeException as {@link #execute} does, or if the output has no such rows
   */
  public void executeRowsInto(String methodName, EValue[] inputs, long firstRow, Tensor rows) {
    model.runRowsInto(methodName, inputs, firstRow, rows, null);
  }

  /**
   * Returns a view of this module whose runs carry this tag in traces, whatever thread they are on
   * and whatever {@link ETDump#setTag} was given there. It is cheap to make, and may be kept.
   *
   * @param tag null or empty for none; one of over 128 bytes in UTF-8 is cut
   */
  public TaggedModule tagged(String tag) {
    return new TaggedModule(model, Utf8.encode(tag == null ? "" : tag), -1);
  }

  /** Does now the loading that a method's first run would do. Repeating it does nothing. */
  public void loadMethod(String methodName) {
    model.loadMethod(methodName);
  }

  /** Returns the names of the model's methods. */
  public String[] getMethods() {
    return model.methodNames();
  }

  /**
   * Describes a method, without loading it.
   *
   * @throws IllegalArgumentException if there is no such method
   */
  public MethodMetadata getMethodMetadata(String methodName) {
    return model.metadata(Objects.requireNonNull(methodName, "methodName"));
  }

  /**
   * Returns how many threads this module really runs on. The process has one pool, which is resized
   * only while no module is loaded, so this may differ from what the load asked for.
   */
  public int getNumThreads() {
    return model.threadCount();
  }

  /** Returns the same as {@link #readLogBufferStatic}. */
  public String[] readLogBuffer() {
    model.requireAlive();
    return readLogBufferStatic();
  }

  /** Returns the process's last 16 lines of native log, oldest first. */
  public static String[] readLogBufferStatic() {
    NativeLibrary.load();
    return NativeBindings.recentLog();
  }

  /** Calls {@link #etdump(String)} with the official path, /data/local/tmp/result.etdump. */
  public boolean etdump() {
    return etdump(DEFAULT_TRACE_PATH);
  }

  /**
   * Writes the process's capture, as {@link ETDump#writeETDump(String)} does. It holds the runs of
   * every module since {@link ETDump#enableProfiling()}; without that call there is none to write.
   */
  public boolean etdump(String outputPath) {
    model.requireAlive();
    return ETDump.writeETDump(outputPath);
  }

  /**
   * Frees the native memory, after waiting for a run in progress on another thread. Repeating it
   * does nothing. Outputs and metadata stay valid.
   */
  public void destroy() {
    model.destroy();
  }

  /** Calls {@link #destroy}. */
  @Override
  public void close() {
    destroy();
  }
}
