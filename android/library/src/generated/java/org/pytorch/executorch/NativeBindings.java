// Generated from schemas/jni.yaml by `python harness generate`. Do not edit.
package org.pytorch.executorch;

/** The native methods, and the constants that Java shares with C++. */
final class NativeBindings {
  /** The version and a digest of this interface. The native library must have the same. */
  static final String BUILD = "0.1.0+6fc625ab9a6d";

  // Element types.
  static final int DTYPE_UINT8 = 0;
  static final int DTYPE_INT8 = 1;
  static final int DTYPE_INT16 = 2;
  static final int DTYPE_INT32 = 3;
  static final int DTYPE_INT64 = 4;
  static final int DTYPE_HALF = 5;
  static final int DTYPE_FLOAT = 6;
  static final int DTYPE_DOUBLE = 7;
  static final int DTYPE_COMPLEX_HALF = 8;
  static final int DTYPE_COMPLEX_FLOAT = 9;
  static final int DTYPE_COMPLEX_DOUBLE = 10;
  static final int DTYPE_BOOL = 11;
  static final int DTYPE_QINT8 = 12;
  static final int DTYPE_QUINT8 = 13;
  static final int DTYPE_QINT32 = 14;
  static final int DTYPE_BFLOAT16 = 15;
  static final int DTYPE_QINT4X2 = 16;
  static final int DTYPE_QINT2X4 = 17;
  static final int DTYPE_BITS1X8 = 18;
  static final int DTYPE_BITS2X4 = 19;
  static final int DTYPE_BITS4X2 = 20;
  static final int DTYPE_BITS8 = 21;
  static final int DTYPE_BITS16 = 22;
  static final int DTYPE_FLOAT8_E5M2 = 23;
  static final int DTYPE_FLOAT8_E4M3FN = 24;
  static final int DTYPE_FLOAT8_E5M2FNUZ = 25;
  static final int DTYPE_FLOAT8_E4M3FNUZ = 26;
  static final int DTYPE_UINT16 = 27;
  static final int DTYPE_UINT32 = 28;
  static final int DTYPE_UINT64 = 29;

  // ExecuTorch's error codes.
  static final int ERROR_OK = 0;
  static final int ERROR_INTERNAL = 1;
  static final int ERROR_INVALID_STATE = 2;
  static final int ERROR_END_OF_METHOD = 3;
  static final int ERROR_ALREADY_LOADED = 4;
  static final int ERROR_NOT_SUPPORTED = 16;
  static final int ERROR_NOT_IMPLEMENTED = 17;
  static final int ERROR_INVALID_ARGUMENT = 18;
  static final int ERROR_INVALID_TYPE = 19;
  static final int ERROR_OPERATOR_MISSING = 20;
  static final int ERROR_REGISTRATION_EXCEEDING_MAX_KERNELS = 21;
  static final int ERROR_REGISTRATION_ALREADY_REGISTERED = 22;
  static final int ERROR_NOT_FOUND = 32;
  static final int ERROR_MEMORY_ALLOCATION_FAILED = 33;
  static final int ERROR_ACCESS_FAILED = 34;
  static final int ERROR_INVALID_PROGRAM = 35;
  static final int ERROR_INVALID_EXTERNAL_DATA = 36;
  static final int ERROR_OUT_OF_RESOURCES = 37;
  static final int ERROR_DELEGATE_INVALID_COMPATIBILITY = 48;
  static final int ERROR_DELEGATE_MEMORY_ALLOCATION_FAILED = 49;
  static final int ERROR_DELEGATE_INVALID_HANDLE = 50;

  // Kinds of value, which are also EValue's type codes.
  static final int KIND_NONE = 0;
  static final int KIND_TENSOR = 1;
  static final int KIND_STRING = 2;
  static final int KIND_DOUBLE = 3;
  static final int KIND_INT = 4;
  static final int KIND_BOOL = 5;

  // Ways to read a model's file.
  static final int LOAD_MODE_FILE = 0;
  static final int LOAD_MODE_MMAP = 1;
  static final int LOAD_MODE_MLOCK = 2;
  static final int LOAD_MODE_MLOCK_IGNORE_ERRORS = 3;

  // Limits of a model, and the descriptor of one that has none.
  static final int MAX_THREADS = 256;
  static final int MAX_RANK = 16;
  static final int NO_DESCRIPTOR = -1;

  // Sizes of a capture, and the limits that can end it.
  static final int DEFAULT_CAPTURE_BYTES = 16777216;
  static final int MAX_CAPTURE_BYTES = 1073741824;
  static final int LIMIT_RUNS = 1;
  static final int LIMIT_DURATION = 2;
  static final int LIMIT_BYTES = 3;

  // Places in the numbers that status() fills.
  static final int STATUS_ENABLED = 0;
  static final int STATUS_LIMIT = 1;
  static final int STATUS_CAPTURE_NUMBER = 2;
  static final int STATUS_RUNS_KEPT = 3;
  static final int STATUS_RUNS_DROPPED = 4;
  static final int STATUS_RUNS_RECORDED = 5;
  static final int STATUS_LOADS_KEPT = 6;
  static final int STATUS_BYTES = 7;
  static final int STATUS_SIZE = 8;

  // Places in the numbers that detach fills.
  static final int BATCH_RUNS_KEPT = 0;
  static final int BATCH_RUNS_DROPPED = 1;
  static final int BATCH_SIZE = 2;

  // Places in a slot of int64, which describes one value. BITS holds a scalar, or a tensor's size
  // in bytes. SHAPE is the first of MAX_RANK sizes. In a frame, INLINE_BYTES follow each slot.
  static final int SLOT_KIND = 0;
  static final int SLOT_FLAGS = 1;
  static final int SLOT_DTYPE = 2;
  static final int SLOT_PRIMITIVE = 3;
  static final int SLOT_BITS = 4;
  static final int SLOT_RANK = 5;
  static final int SLOT_SHAPE = 6;
  static final int SLOT_SIZE = 22;
  static final int INLINE_BYTES = 512;

  // Bits of SLOT_FLAGS. A DIRECT tensor's object is a buffer, not an array. A REQUESTED output
  // comes back in the slot, and in a new array of SLOT_PRIMITIVE. A ROWS tensor has rank 2, and
  // takes only some rows of an output; the first row's number follows its shape. An INLINE tensor
  // has no object: its data follows its slot.
  static final int FLAG_CHANNELS_LAST = 1;
  static final int FLAG_DYNAMIC = 2;
  static final int FLAG_DIRECT = 4;
  static final int FLAG_REQUESTED = 8;
  static final int FLAG_ROWS = 16;
  static final int FLAG_INLINE = 32;

  // What a Java array is made of.
  static final int PRIMITIVE_BYTE = 0;
  static final int PRIMITIVE_SHORT = 1;
  static final int PRIMITIVE_INT = 2;
  static final int PRIMITIVE_LONG = 3;
  static final int PRIMITIVE_FLOAT = 4;
  static final int PRIMITIVE_DOUBLE = 5;

  /** What the native library said its build is, once it is loaded. */
  static volatile String libraryBuild;

  private NativeBindings() {}

  /** Called by JNI_OnLoad, which binds nothing unless this agrees. Its form must never change. */
  static boolean handshake(byte[] build) {
    libraryBuild = Utf8.decode(build);
    return BUILD.equals(libraryBuild);
  }

  /** Called by native code, for the exception that stands for a C++ one. */
  static Throwable failure(int code, boolean destroyed, byte[] message) {
    return destroyed
        ? new IllegalStateException(Utf8.decode(message))
        : ExecutorchRuntimeException.forCode(code, Utf8.decode(message));
  }

  /**
   * Loads from the buffer if it is not null, else from the descriptor if there is one, else from
   * the path in name. Returns the model's address. shareState is 1, 0, or -1 to leave it to the
   * file. The last four arrays are parallel.
   */
  static long loadModel(
      String name,
      Object buffer,
      int descriptor,
      long offset,
      long length,
      String[] dataFiles,
      int loadMode,
      int threads,
      int shareState,
      String[] optionBackends,
      String[] optionKeys,
      long[] optionKinds,
      long[] optionValues) {
    return loadModelUtf8(
        Utf8.encode(name),
        buffer,
        descriptor,
        offset,
        length,
        Utf8.encode(dataFiles),
        loadMode,
        threads,
        shareState,
        Utf8.encode(optionBackends),
        Utf8.encode(optionKeys),
        optionKinds,
        optionValues);
  }

  private static native long loadModelUtf8(
      byte[] name,
      Object buffer,
      int descriptor,
      long offset,
      long length,
      byte[][] dataFiles,
      int loadMode,
      int threads,
      int shareState,
      byte[][] optionBackends,
      byte[][] optionKeys,
      long[] optionKinds,
      long[] optionValues);

  /**
   * Frees a model, once, while no other call uses it.
   */
  static native void freeModel(long model);

  /**
   * Returns the size of the thread pool that the model uses.
   */
  static native int threadCount(long model);

  /**
   * Returns the methods' names. A method is known by its place among them.
   */
  static String[] methodNames(long model) {
    return Utf8.decode(methodNamesUtf8(model));
  }

  private static native byte[][] methodNamesUtf8(long model);

  /**
   * Returns the backends that a method delegates to.
   */
  static String[] methodBackends(long model, int method) {
    return Utf8.decode(methodBackendsUtf8(model, method));
  }

  private static native byte[][] methodBackendsUtf8(long model, int method);

  /**
   * Returns a slot for each of a method's inputs, or each of its outputs.
   */
  static native long[] describeValues(
      long model,
      int method,
      boolean outputs);

  /**
   * Loads a method now.
   */
  static native void loadMethod(long model, int method);

  /**
   * Runs a method. The frame at that address has a slot, and objects has an entry, for each input
   * and then for each output. Unless tag is null, it and the position replace the thread's.
   */
  static native void run(
      long model,
      int method,
      int inputCount,
      long frame,
      Object[] objects,
      byte[] tag,
      long position);

  /**
   * Returns the address of a direct buffer.
   */
  static native long addressOf(Object buffer);

  /**
   * Starts a new capture. The last two arrays are parallel. One with a journal is a server's: it
   * has a quota for each model, and leaves out the device's clocks.
   */
  static void enable(
      boolean operators,
      boolean shapes,
      long captureBytes,
      double sampleRate,
      long maxRuns,
      long maxBytes,
      long durationNanos,
      long slowerThanNanos,
      String journalPath,
      String processId,
      String[] models,
      String[] labelKeys,
      String[] labelValues) {
    enableUtf8(
        operators,
        shapes,
        captureBytes,
        sampleRate,
        maxRuns,
        maxBytes,
        durationNanos,
        slowerThanNanos,
        Utf8.encode(journalPath),
        Utf8.encode(processId),
        Utf8.encode(models),
        Utf8.encode(labelKeys),
        Utf8.encode(labelValues));
  }

  private static native void enableUtf8(
      boolean operators,
      boolean shapes,
      long captureBytes,
      double sampleRate,
      long maxRuns,
      long maxBytes,
      long durationNanos,
      long slowerThanNanos,
      byte[] journalPath,
      byte[] processId,
      byte[][] models,
      byte[][] labelKeys,
      byte[][] labelValues);

  /**
   * Says how many runs of each model, and of any other, the capture may record.
   */
  static void allowRuns(
      String[] fingerprints,
      long[] runs,
      long runsOfOthers) {
    allowRunsUtf8(
        Utf8.encode(fingerprints),
        runs,
        runsOfOthers);
  }

  private static native void allowRunsUtf8(
      byte[][] fingerprints,
      long[] runs,
      long runsOfOthers);

  /**
   * Stops recording.
   */
  static native void disable();

  /**
   * Returns whether runs are being recorded.
   */
  static native boolean isEnabled();

  /**
   * Empties the capture.
   */
  static native void clear();

  /**
   * Fills STATUS_SIZE numbers, and returns the last error, which may be empty.
   */
  static String status(long[] numbers) {
    return Utf8.decode(statusUtf8(numbers));
  }

  private static native byte[] statusUtf8(long[] numbers);

  /**
   * Returns the capture as a trace, or null if it is empty.
   */
  static native byte[] serialize();

  /**
   * Empties the capture into a batch, fills BATCH_SIZE numbers, and returns the batch's handle.
   * Returns 0 if no inference was timed.
   */
  static native long detach(long[] numbers);

  /**
   * Returns a batch as a trace of at most that many inferences. The batch stays as it is.
   */
  static native byte[] encodeBatch(long batch, long maxRuns);

  /**
   * Returns the fingerprints of the models that were timed in a batch.
   */
  static String[] batchModels(long batch) {
    return Utf8.decode(batchModelsUtf8(batch));
  }

  private static native byte[][] batchModelsUtf8(long batch);

  /**
   * Returns how many runs were recorded of the model at that place in batchModels.
   */
  static native long batchRunsOfModel(long batch, int model);

  /**
   * Frees a batch, unless it is 0. Its handle must not be used again.
   */
  static native void freeBatch(long batch);

  /**
   * Marks the calling thread's later runs. Empty removes the tag.
   */
  static void setTag(String tag) {
    setTagUtf8(Utf8.encode(tag));
  }

  private static native void setTagUtf8(byte[] tag);

  /**
   * Gives the position of the calling thread's later runs. A negative one is unknown.
   */
  static native void setPosition(long position);

  /**
   * Gives Android's thermal status, and 0 or 1, for all later runs. -1 is unknown.
   */
  static native void setPhoneState(
      int thermalStatus,
      int batterySaver);

  /**
   * Writes the capture to a file, atomically.
   */
  static void write(String path) {
    writeUtf8(Utf8.encode(path));
  }

  private static native void writeUtf8(byte[] path);

  /**
   * Returns the operators that are linked in.
   */
  static String[] registeredOperators() {
    return Utf8.decode(registeredOperatorsUtf8());
  }

  private static native byte[][] registeredOperatorsUtf8();

  /**
   * Returns the backends that are linked in.
   */
  static String[] registeredBackends() {
    return Utf8.decode(registeredBackendsUtf8());
  }

  private static native byte[][] registeredBackendsUtf8();

  /**
   * Returns the version of this library, then that of ExecuTorch.
   */
  static String[] versions() {
    return Utf8.decode(versionsUtf8());
  }

  private static native byte[][] versionsUtf8();

  /**
   * Returns the last lines of native log.
   */
  static String[] recentLog() {
    return Utf8.decode(recentLogUtf8());
  }

  private static native byte[][] recentLogUtf8();

  /**
   * Returns the number inside a desktop JVM's FileDescriptor.
   */
  static native int desktopDescriptorNumber(Object file);
}
