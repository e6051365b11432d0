// Generated from schemas/jni.yaml by `python harness generate`. Do not edit.
#pragma once

#include <jni.h>

#include <string>
#include <vector>

namespace etprof::jni {

inline constexpr char kBuild[] = "0.1.0+6fc625ab9a6d";
inline constexpr char kClassName[] = "org/pytorch/executorch/NativeBindings";

// Element types.
inline constexpr jint kDtypeUint8 = 0;
inline constexpr jint kDtypeInt8 = 1;
inline constexpr jint kDtypeInt16 = 2;
inline constexpr jint kDtypeInt32 = 3;
inline constexpr jint kDtypeInt64 = 4;
inline constexpr jint kDtypeHalf = 5;
inline constexpr jint kDtypeFloat = 6;
inline constexpr jint kDtypeDouble = 7;
inline constexpr jint kDtypeComplexHalf = 8;
inline constexpr jint kDtypeComplexFloat = 9;
inline constexpr jint kDtypeComplexDouble = 10;
inline constexpr jint kDtypeBool = 11;
inline constexpr jint kDtypeQint8 = 12;
inline constexpr jint kDtypeQuint8 = 13;
inline constexpr jint kDtypeQint32 = 14;
inline constexpr jint kDtypeBfloat16 = 15;
inline constexpr jint kDtypeQint4x2 = 16;
inline constexpr jint kDtypeQint2x4 = 17;
inline constexpr jint kDtypeBits1x8 = 18;
inline constexpr jint kDtypeBits2x4 = 19;
inline constexpr jint kDtypeBits4x2 = 20;
inline constexpr jint kDtypeBits8 = 21;
inline constexpr jint kDtypeBits16 = 22;
inline constexpr jint kDtypeFloat8E5m2 = 23;
inline constexpr jint kDtypeFloat8E4m3fn = 24;
inline constexpr jint kDtypeFloat8E5m2fnuz = 25;
inline constexpr jint kDtypeFloat8E4m3fnuz = 26;
inline constexpr jint kDtypeUint16 = 27;
inline constexpr jint kDtypeUint32 = 28;
inline constexpr jint kDtypeUint64 = 29;

// ExecuTorch's error codes.
inline constexpr jint kErrorOk = 0;
inline constexpr jint kErrorInternal = 1;
inline constexpr jint kErrorInvalidState = 2;
inline constexpr jint kErrorEndOfMethod = 3;
inline constexpr jint kErrorAlreadyLoaded = 4;
inline constexpr jint kErrorNotSupported = 16;
inline constexpr jint kErrorNotImplemented = 17;
inline constexpr jint kErrorInvalidArgument = 18;
inline constexpr jint kErrorInvalidType = 19;
inline constexpr jint kErrorOperatorMissing = 20;
inline constexpr jint kErrorRegistrationExceedingMaxKernels = 21;
inline constexpr jint kErrorRegistrationAlreadyRegistered = 22;
inline constexpr jint kErrorNotFound = 32;
inline constexpr jint kErrorMemoryAllocationFailed = 33;
inline constexpr jint kErrorAccessFailed = 34;
inline constexpr jint kErrorInvalidProgram = 35;
inline constexpr jint kErrorInvalidExternalData = 36;
inline constexpr jint kErrorOutOfResources = 37;
inline constexpr jint kErrorDelegateInvalidCompatibility = 48;
inline constexpr jint kErrorDelegateMemoryAllocationFailed = 49;
inline constexpr jint kErrorDelegateInvalidHandle = 50;

// Kinds of value, which are also EValue's type codes.
inline constexpr jint kKindNone = 0;
inline constexpr jint kKindTensor = 1;
inline constexpr jint kKindString = 2;
inline constexpr jint kKindDouble = 3;
inline constexpr jint kKindInt = 4;
inline constexpr jint kKindBool = 5;

// Ways to read a model's file.
inline constexpr jint kLoadModeFile = 0;
inline constexpr jint kLoadModeMmap = 1;
inline constexpr jint kLoadModeMlock = 2;
inline constexpr jint kLoadModeMlockIgnoreErrors = 3;

// Limits of a model, and the descriptor of one that has none.
inline constexpr jint kMaxThreads = 256;
inline constexpr jint kMaxRank = 16;
inline constexpr jint kNoDescriptor = -1;

// Sizes of a capture, and the limits that can end it.
inline constexpr jint kDefaultCaptureBytes = 16777216;
inline constexpr jint kMaxCaptureBytes = 1073741824;
inline constexpr jint kLimitRuns = 1;
inline constexpr jint kLimitDuration = 2;
inline constexpr jint kLimitBytes = 3;

// Places in the numbers that status() fills.
inline constexpr jint kStatusEnabled = 0;
inline constexpr jint kStatusLimit = 1;
inline constexpr jint kStatusCaptureNumber = 2;
inline constexpr jint kStatusRunsKept = 3;
inline constexpr jint kStatusRunsDropped = 4;
inline constexpr jint kStatusRunsRecorded = 5;
inline constexpr jint kStatusLoadsKept = 6;
inline constexpr jint kStatusBytes = 7;
inline constexpr jint kStatusSize = 8;

// Places in the numbers that detach fills.
inline constexpr jint kBatchRunsKept = 0;
inline constexpr jint kBatchRunsDropped = 1;
inline constexpr jint kBatchSize = 2;

// Places in a slot of int64, which describes one value. BITS holds a scalar, or a tensor's size in
// bytes. SHAPE is the first of MAX_RANK sizes. In a frame, INLINE_BYTES follow each slot.
inline constexpr jint kSlotKind = 0;
inline constexpr jint kSlotFlags = 1;
inline constexpr jint kSlotDtype = 2;
inline constexpr jint kSlotPrimitive = 3;
inline constexpr jint kSlotBits = 4;
inline constexpr jint kSlotRank = 5;
inline constexpr jint kSlotShape = 6;
inline constexpr jint kSlotSize = 22;
inline constexpr jint kInlineBytes = 512;

// Bits of SLOT_FLAGS. A DIRECT tensor's object is a buffer, not an array. A REQUESTED output comes
// back in the slot, and in a new array of SLOT_PRIMITIVE. A ROWS tensor has rank 2, and takes only
// some rows of an output; the first row's number follows its shape. An INLINE tensor has no object:
// its data follows its slot.
inline constexpr jint kFlagChannelsLast = 1;
inline constexpr jint kFlagDynamic = 2;
inline constexpr jint kFlagDirect = 4;
inline constexpr jint kFlagRequested = 8;
inline constexpr jint kFlagRows = 16;
inline constexpr jint kFlagInline = 32;

// What a Java array is made of.
inline constexpr jint kPrimitiveByte = 0;
inline constexpr jint kPrimitiveShort = 1;
inline constexpr jint kPrimitiveInt = 2;
inline constexpr jint kPrimitiveLong = 3;
inline constexpr jint kPrimitiveFloat = 4;
inline constexpr jint kPrimitiveDouble = 5;

// Binds the methods below to the Java class. False leaves a Java exception pending.
bool register_natives(JNIEnv* env, jclass java_class);

// Define each by its qualified name, as `natives::name`, outside this namespace: a definition that
// disagrees then fails to compile. Any of them may throw; Java receives an exception.
namespace natives {

// Loads from the buffer if it is not null, else from the descriptor if there is one, else from the
// path in name. Returns the model's address. shareState is 1, 0, or -1 to leave it to the file. The
// last four arrays are parallel.
jlong load_model(
    JNIEnv* env,
    const std::string& name,
    jobject buffer,
    jint descriptor,
    jlong offset,
    jlong length,
    const std::vector<std::string>& data_files,
    jint load_mode,
    jint threads,
    jint share_state,
    const std::vector<std::string>& option_backends,
    const std::vector<std::string>& option_keys,
    jlongArray option_kinds,
    jlongArray option_values);

// Frees a model, once, while no other call uses it.
void free_model(JNIEnv* env, jlong model);

// Returns the size of the thread pool that the model uses.
jint thread_count(JNIEnv* env, jlong model);

// Returns the methods' names. A method is known by its place among them.
std::vector<std::string> method_names(JNIEnv* env, jlong model);

// Returns the backends that a method delegates to.
std::vector<std::string> method_backends(
    JNIEnv* env,
    jlong model,
    jint method);

// Returns a slot for each of a method's inputs, or each of its outputs.
jlongArray describe_values(
    JNIEnv* env,
    jlong model,
    jint method,
    jboolean outputs);

// Loads a method now.
void load_method(
    JNIEnv* env,
    jlong model,
    jint method);

// Runs a method. The frame at that address has a slot, and objects has an entry, for each input and
// then for each output. Unless tag is null, it and the position replace the thread's.
void run(
    JNIEnv* env,
    jlong model,
    jint method,
    jint input_count,
    jlong frame,
    jobjectArray objects,
    jbyteArray tag,
    jlong position);

// Returns the address of a direct buffer.
jlong address_of(JNIEnv* env, jobject buffer);

// Starts a new capture. The last two arrays are parallel. One with a journal is a server's: it has
// a quota for each model, and leaves out the device's clocks.
void enable(
    JNIEnv* env,
    jboolean operators,
    jboolean shapes,
    jlong capture_bytes,
    jdouble sample_rate,
    jlong max_runs,
    jlong max_bytes,
    jlong duration_nanos,
    jlong slower_than_nanos,
    const std::string& journal_path,
    const std::string& process_id,
    const std::vector<std::string>& models,
    const std::vector<std::string>& label_keys,
    const std::vector<std::string>& label_values);

// Says how many runs of each model, and of any other, the capture may record.
void allow_runs(
    JNIEnv* env,
    const std::vector<std::string>& fingerprints,
    jlongArray runs,
    jlong runs_of_others);

// Stops recording.
void disable(JNIEnv* env);

// Returns whether runs are being recorded.
jboolean is_enabled(JNIEnv* env);

// Empties the capture.
void clear(JNIEnv* env);

// Fills STATUS_SIZE numbers, and returns the last error, which may be empty.
std::string status(JNIEnv* env, jlongArray numbers);

// Returns the capture as a trace, or null if it is empty.
jbyteArray serialize(JNIEnv* env);

// Empties the capture into a batch, fills BATCH_SIZE numbers, and returns the batch's handle.
// Returns 0 if no inference was timed.
jlong detach(JNIEnv* env, jlongArray numbers);

// Returns a batch as a trace of at most that many inferences. The batch stays as it is.
jbyteArray encode_batch(
    JNIEnv* env,
    jlong batch,
    jlong max_runs);

// Returns the fingerprints of the models that were timed in a batch.
std::vector<std::string> batch_models(JNIEnv* env, jlong batch);

// Returns how many runs were recorded of the model at that place in batchModels.
jlong batch_runs_of_model(
    JNIEnv* env,
    jlong batch,
    jint model);

// Frees a batch, unless it is 0. Its handle must not be used again.
void free_batch(JNIEnv* env, jlong batch);

// Marks the calling thread's later runs. Empty removes the tag.
void set_tag(
    JNIEnv* env,
    const std::string& tag);

// Gives the position of the calling thread's later runs. A negative one is unknown.
void set_position(JNIEnv* env, jlong position);

// Gives Android's thermal status, and 0 or 1, for all later runs. -1 is unknown.
void set_phone_state(
    JNIEnv* env,
    jint thermal_status,
    jint battery_saver);

// Writes the capture to a file, atomically.
void write(
    JNIEnv* env,
    const std::string& path);

// Returns the operators that are linked in.
std::vector<std::string> registered_operators(JNIEnv* env);

// Returns the backends that are linked in.
std::vector<std::string> registered_backends(JNIEnv* env);

// Returns the version of this library, then that of ExecuTorch.
std::vector<std::string> versions(JNIEnv* env);

// Returns the last lines of native log.
std::vector<std::string> recent_log(JNIEnv* env);

// Returns the number inside a desktop JVM's FileDescriptor.
jint desktop_descriptor_number(JNIEnv* env, jobject file);

}  // namespace natives
}  // namespace etprof::jni
