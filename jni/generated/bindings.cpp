// Generated from schemas/jni.yaml by `python harness generate`. Do not edit.
#include "generated/bindings.h"

#include <etprof/model.h>
#include <etprof/profiler.h>
#include <etprof/runtime.h>
#include <etprof/value.h>
#include <executorch/runtime/core/error.h>
#include <executorch/runtime/core/portable_type/scalar_type.h>

#include <iterator>

#include "convert.h"
#include "errors.h"

namespace etprof::jni {
namespace {

static_assert(kDtypeUint8 == static_cast<jlong>(::executorch::runtime::etensor::ScalarType::Byte));
static_assert(kDtypeInt8 == static_cast<jlong>(::executorch::runtime::etensor::ScalarType::Char));
static_assert(kDtypeInt16 == static_cast<jlong>(::executorch::runtime::etensor::ScalarType::Short));
static_assert(kDtypeInt32 == static_cast<jlong>(::executorch::runtime::etensor::ScalarType::Int));
static_assert(kDtypeInt64 == static_cast<jlong>(::executorch::runtime::etensor::ScalarType::Long));
static_assert(kDtypeHalf == static_cast<jlong>(::executorch::runtime::etensor::ScalarType::Half));
static_assert(kDtypeFloat == static_cast<jlong>(::executorch::runtime::etensor::ScalarType::Float));
static_assert(kDtypeDouble == static_cast<jlong>(::executorch::runtime::etensor::ScalarType::Double));
static_assert(kDtypeComplexHalf == static_cast<jlong>(::executorch::runtime::etensor::ScalarType::ComplexHalf));
static_assert(kDtypeComplexFloat == static_cast<jlong>(::executorch::runtime::etensor::ScalarType::ComplexFloat));
static_assert(kDtypeComplexDouble == static_cast<jlong>(::executorch::runtime::etensor::ScalarType::ComplexDouble));
static_assert(kDtypeBool == static_cast<jlong>(::executorch::runtime::etensor::ScalarType::Bool));
static_assert(kDtypeQint8 == static_cast<jlong>(::executorch::runtime::etensor::ScalarType::QInt8));
static_assert(kDtypeQuint8 == static_cast<jlong>(::executorch::runtime::etensor::ScalarType::QUInt8));
static_assert(kDtypeQint32 == static_cast<jlong>(::executorch::runtime::etensor::ScalarType::QInt32));
static_assert(kDtypeBfloat16 == static_cast<jlong>(::executorch::runtime::etensor::ScalarType::BFloat16));
static_assert(kDtypeQint4x2 == static_cast<jlong>(::executorch::runtime::etensor::ScalarType::QUInt4x2));
static_assert(kDtypeQint2x4 == static_cast<jlong>(::executorch::runtime::etensor::ScalarType::QUInt2x4));
static_assert(kDtypeBits1x8 == static_cast<jlong>(::executorch::runtime::etensor::ScalarType::Bits1x8));
static_assert(kDtypeBits2x4 == static_cast<jlong>(::executorch::runtime::etensor::ScalarType::Bits2x4));
static_assert(kDtypeBits4x2 == static_cast<jlong>(::executorch::runtime::etensor::ScalarType::Bits4x2));
static_assert(kDtypeBits8 == static_cast<jlong>(::executorch::runtime::etensor::ScalarType::Bits8));
static_assert(kDtypeBits16 == static_cast<jlong>(::executorch::runtime::etensor::ScalarType::Bits16));
static_assert(kDtypeFloat8E5m2 == static_cast<jlong>(::executorch::runtime::etensor::ScalarType::Float8_e5m2));
static_assert(kDtypeFloat8E4m3fn == static_cast<jlong>(::executorch::runtime::etensor::ScalarType::Float8_e4m3fn));
static_assert(kDtypeFloat8E5m2fnuz == static_cast<jlong>(::executorch::runtime::etensor::ScalarType::Float8_e5m2fnuz));
static_assert(kDtypeFloat8E4m3fnuz == static_cast<jlong>(::executorch::runtime::etensor::ScalarType::Float8_e4m3fnuz));
static_assert(kDtypeUint16 == static_cast<jlong>(::executorch::runtime::etensor::ScalarType::UInt16));
static_assert(kDtypeUint32 == static_cast<jlong>(::executorch::runtime::etensor::ScalarType::UInt32));
static_assert(kDtypeUint64 == static_cast<jlong>(::executorch::runtime::etensor::ScalarType::UInt64));
static_assert(kErrorOk == static_cast<jlong>(::executorch::runtime::Error::Ok));
static_assert(kErrorInternal == static_cast<jlong>(::executorch::runtime::Error::Internal));
static_assert(kErrorInvalidState == static_cast<jlong>(::executorch::runtime::Error::InvalidState));
static_assert(kErrorEndOfMethod == static_cast<jlong>(::executorch::runtime::Error::EndOfMethod));
static_assert(kErrorAlreadyLoaded == static_cast<jlong>(::executorch::runtime::Error::AlreadyLoaded));
static_assert(kErrorNotSupported == static_cast<jlong>(::executorch::runtime::Error::NotSupported));
static_assert(kErrorNotImplemented == static_cast<jlong>(::executorch::runtime::Error::NotImplemented));
static_assert(kErrorInvalidArgument == static_cast<jlong>(::executorch::runtime::Error::InvalidArgument));
static_assert(kErrorInvalidType == static_cast<jlong>(::executorch::runtime::Error::InvalidType));
static_assert(kErrorOperatorMissing == static_cast<jlong>(::executorch::runtime::Error::OperatorMissing));
static_assert(kErrorRegistrationExceedingMaxKernels == static_cast<jlong>(::executorch::runtime::Error::RegistrationExceedingMaxKernels));
static_assert(kErrorRegistrationAlreadyRegistered == static_cast<jlong>(::executorch::runtime::Error::RegistrationAlreadyRegistered));
static_assert(kErrorNotFound == static_cast<jlong>(::executorch::runtime::Error::NotFound));
static_assert(kErrorMemoryAllocationFailed == static_cast<jlong>(::executorch::runtime::Error::MemoryAllocationFailed));
static_assert(kErrorAccessFailed == static_cast<jlong>(::executorch::runtime::Error::AccessFailed));
static_assert(kErrorInvalidProgram == static_cast<jlong>(::executorch::runtime::Error::InvalidProgram));
static_assert(kErrorInvalidExternalData == static_cast<jlong>(::executorch::runtime::Error::InvalidExternalData));
static_assert(kErrorOutOfResources == static_cast<jlong>(::executorch::runtime::Error::OutOfResources));
static_assert(kErrorDelegateInvalidCompatibility == static_cast<jlong>(::executorch::runtime::Error::DelegateInvalidCompatibility));
static_assert(kErrorDelegateMemoryAllocationFailed == static_cast<jlong>(::executorch::runtime::Error::DelegateMemoryAllocationFailed));
static_assert(kErrorDelegateInvalidHandle == static_cast<jlong>(::executorch::runtime::Error::DelegateInvalidHandle));
static_assert(kKindNone == static_cast<jlong>(::etprof::ValueKind::kNone));
static_assert(kKindTensor == static_cast<jlong>(::etprof::ValueKind::kTensor));
static_assert(kKindString == static_cast<jlong>(::etprof::ValueKind::kString));
static_assert(kKindDouble == static_cast<jlong>(::etprof::ValueKind::kDouble));
static_assert(kKindInt == static_cast<jlong>(::etprof::ValueKind::kInt));
static_assert(kKindBool == static_cast<jlong>(::etprof::ValueKind::kBool));
static_assert(kLoadModeFile == static_cast<jlong>(::etprof::LoadMode::kFile));
static_assert(kLoadModeMmap == static_cast<jlong>(::etprof::LoadMode::kMmap));
static_assert(kLoadModeMlock == static_cast<jlong>(::etprof::LoadMode::kMmapMlock));
static_assert(kLoadModeMlockIgnoreErrors == static_cast<jlong>(::etprof::LoadMode::kMmapMlockIgnoreErrors));
static_assert(kMaxThreads == static_cast<jlong>(::etprof::kMaxThreads));
static_assert(kMaxRank == static_cast<jlong>(::etprof::kMaxRank));
static_assert(kDefaultCaptureBytes == static_cast<jlong>(::etprof::profiler::kDefaultMaxBytes));
static_assert(kMaxCaptureBytes == static_cast<jlong>(::etprof::profiler::kLargestMaxBytes));
static_assert(kLimitRuns == static_cast<jlong>(::etprof::profiler::Limit::kMaxRuns));
static_assert(kLimitDuration == static_cast<jlong>(::etprof::profiler::Limit::kDuration));
static_assert(kLimitBytes == static_cast<jlong>(::etprof::profiler::Limit::kMaxTotalBytes));

jlong JNICALL enter_load_model(
    JNIEnv* env,
    jclass,
    jbyteArray name,
    jobject buffer,
    jint descriptor,
    jlong offset,
    jlong length,
    jobjectArray data_files,
    jint load_mode,
    jint threads,
    jint share_state,
    jobjectArray option_backends,
    jobjectArray option_keys,
    jlongArray option_kinds,
    jlongArray option_values) noexcept {
  try {
    return natives::load_model(
        env,
        jni::to_text(env, name),
        buffer,
        descriptor,
        offset,
        length,
        jni::to_texts(env, data_files),
        load_mode,
        threads,
        share_state,
        jni::to_texts(env, option_backends),
        jni::to_texts(env, option_keys),
        option_kinds,
        option_values);
  } catch (...) {
    jni::throw_in_java(env);
    return {};
  }
}

void JNICALL enter_free_model(JNIEnv* env, jclass, jlong model) noexcept {
  try {
    return natives::free_model(env, model);
  } catch (...) {
    jni::throw_in_java(env);
  }
}

jint JNICALL enter_thread_count(JNIEnv* env, jclass, jlong model) noexcept {
  try {
    return natives::thread_count(env, model);
  } catch (...) {
    jni::throw_in_java(env);
    return {};
  }
}

jobjectArray JNICALL enter_method_names(JNIEnv* env, jclass, jlong model) noexcept {
  try {
    return jni::from_texts(env, natives::method_names(env, model));
  } catch (...) {
    jni::throw_in_java(env);
    return {};
  }
}

jobjectArray JNICALL enter_method_backends(
    JNIEnv* env,
    jclass,
    jlong model,
    jint method) noexcept {
  try {
    return jni::from_texts(env, natives::method_backends(env, model, method));
  } catch (...) {
    jni::throw_in_java(env);
    return {};
  }
}

jlongArray JNICALL enter_describe_values(
    JNIEnv* env,
    jclass,
    jlong model,
    jint method,
    jboolean outputs) noexcept {
  try {
    return natives::describe_values(env, model, method, outputs);
  } catch (...) {
    jni::throw_in_java(env);
    return {};
  }
}

void JNICALL enter_load_method(
    JNIEnv* env,
    jclass,
    jlong model,
    jint method) noexcept {
  try {
    return natives::load_method(env, model, method);
  } catch (...) {
    jni::throw_in_java(env);
  }
}

void JNICALL enter_run(
    JNIEnv* env,
    jclass,
    jlong model,
    jint method,
    jint input_count,
    jlong frame,
    jobjectArray objects,
    jbyteArray tag,
    jlong position) noexcept {
  try {
    return natives::run(
        env,
        model,
        method,
        input_count,
        frame,
        objects,
        tag,
        position);
  } catch (...) {
    jni::throw_in_java(env);
  }
}

jlong JNICALL enter_address_of(
    JNIEnv* env,
    jclass,
    jobject buffer) noexcept {
  try {
    return natives::address_of(env, buffer);
  } catch (...) {
    jni::throw_in_java(env);
    return {};
  }
}

void JNICALL enter_enable(
    JNIEnv* env,
    jclass,
    jboolean operators,
    jboolean shapes,
    jlong capture_bytes,
    jdouble sample_rate,
    jlong max_runs,
    jlong max_bytes,
    jlong duration_nanos,
    jlong slower_than_nanos,
    jbyteArray journal_path,
    jbyteArray process_id,
    jobjectArray models,
    jobjectArray label_keys,
    jobjectArray label_values) noexcept {
  try {
    return natives::enable(
        env,
        operators,
        shapes,
        capture_bytes,
        sample_rate,
        max_runs,
        max_bytes,
        duration_nanos,
        slower_than_nanos,
        jni::to_text(env, journal_path),
        jni::to_text(env, process_id),
        jni::to_texts(env, models),
        jni::to_texts(env, label_keys),
        jni::to_texts(env, label_values));
  } catch (...) {
    jni::throw_in_java(env);
  }
}

void JNICALL enter_allow_runs(
    JNIEnv* env,
    jclass,
    jobjectArray fingerprints,
    jlongArray runs,
    jlong runs_of_others) noexcept {
  try {
    return natives::allow_runs(
        env,
        jni::to_texts(env, fingerprints),
        runs,
        runs_of_others);
  } catch (...) {
    jni::throw_in_java(env);
  }
}

void JNICALL enter_disable(JNIEnv* env, jclass) noexcept {
  try {
    return natives::disable(env);
  } catch (...) {
    jni::throw_in_java(env);
  }
}

jboolean JNICALL enter_is_enabled(JNIEnv* env, jclass) noexcept {
  try {
    return natives::is_enabled(env);
  } catch (...) {
    jni::throw_in_java(env);
    return {};
  }
}

void JNICALL enter_clear(JNIEnv* env, jclass) noexcept {
  try {
    return natives::clear(env);
  } catch (...) {
    jni::throw_in_java(env);
  }
}

jbyteArray JNICALL enter_status(
    JNIEnv* env,
    jclass,
    jlongArray numbers) noexcept {
  try {
    return jni::from_text(env, natives::status(env, numbers));
  } catch (...) {
    jni::throw_in_java(env);
    return {};
  }
}

jbyteArray JNICALL enter_serialize(JNIEnv* env, jclass) noexcept {
  try {
    return natives::serialize(env);
  } catch (...) {
    jni::throw_in_java(env);
    return {};
  }
}

jlong JNICALL enter_detach(
    JNIEnv* env,
    jclass,
    jlongArray numbers) noexcept {
  try {
    return natives::detach(env, numbers);
  } catch (...) {
    jni::throw_in_java(env);
    return {};
  }
}

jbyteArray JNICALL enter_encode_batch(
    JNIEnv* env,
    jclass,
    jlong batch,
    jlong max_runs) noexcept {
  try {
    return natives::encode_batch(env, batch, max_runs);
  } catch (...) {
    jni::throw_in_java(env);
    return {};
  }
}

jobjectArray JNICALL enter_batch_models(JNIEnv* env, jclass, jlong batch) noexcept {
  try {
    return jni::from_texts(env, natives::batch_models(env, batch));
  } catch (...) {
    jni::throw_in_java(env);
    return {};
  }
}

jlong JNICALL enter_batch_runs_of_model(
    JNIEnv* env,
    jclass,
    jlong batch,
    jint model) noexcept {
  try {
    return natives::batch_runs_of_model(env, batch, model);
  } catch (...) {
    jni::throw_in_java(env);
    return {};
  }
}

void JNICALL enter_free_batch(JNIEnv* env, jclass, jlong batch) noexcept {
  try {
    return natives::free_batch(env, batch);
  } catch (...) {
    jni::throw_in_java(env);
  }
}

void JNICALL enter_set_tag(
    JNIEnv* env,
    jclass,
    jbyteArray tag) noexcept {
  try {
    return natives::set_tag(env, jni::to_text(env, tag));
  } catch (...) {
    jni::throw_in_java(env);
  }
}

void JNICALL enter_set_position(
    JNIEnv* env,
    jclass,
    jlong position) noexcept {
  try {
    return natives::set_position(env, position);
  } catch (...) {
    jni::throw_in_java(env);
  }
}

void JNICALL enter_set_phone_state(
    JNIEnv* env,
    jclass,
    jint thermal_status,
    jint battery_saver) noexcept {
  try {
    return natives::set_phone_state(
        env,
        thermal_status,
        battery_saver);
  } catch (...) {
    jni::throw_in_java(env);
  }
}

void JNICALL enter_write(
    JNIEnv* env,
    jclass,
    jbyteArray path) noexcept {
  try {
    return natives::write(env, jni::to_text(env, path));
  } catch (...) {
    jni::throw_in_java(env);
  }
}

jobjectArray JNICALL enter_registered_operators(JNIEnv* env, jclass) noexcept {
  try {
    return jni::from_texts(env, natives::registered_operators(env));
  } catch (...) {
    jni::throw_in_java(env);
    return {};
  }
}

jobjectArray JNICALL enter_registered_backends(JNIEnv* env, jclass) noexcept {
  try {
    return jni::from_texts(env, natives::registered_backends(env));
  } catch (...) {
    jni::throw_in_java(env);
    return {};
  }
}

jobjectArray JNICALL enter_versions(JNIEnv* env, jclass) noexcept {
  try {
    return jni::from_texts(env, natives::versions(env));
  } catch (...) {
    jni::throw_in_java(env);
    return {};
  }
}

jobjectArray JNICALL enter_recent_log(JNIEnv* env, jclass) noexcept {
  try {
    return jni::from_texts(env, natives::recent_log(env));
  } catch (...) {
    jni::throw_in_java(env);
    return {};
  }
}

jint JNICALL enter_desktop_descriptor_number(JNIEnv* env, jclass, jobject file) noexcept {
  try {
    return natives::desktop_descriptor_number(env, file);
  } catch (...) {
    jni::throw_in_java(env);
    return {};
  }
}

// A desktop's jni.h lacks the const that Android's has.
template <typename Function>
JNINativeMethod bind(const char* name, const char* descriptor, Function* entry) {
  return {const_cast<char*>(name), const_cast<char*>(descriptor), reinterpret_cast<void*>(entry)};
}

}  // namespace

bool register_natives(JNIEnv* env, jclass java_class) {
  const JNINativeMethod methods[] = {
      jni::bind("loadModelUtf8", "([BLjava/lang/Object;IJJ[[BIII[[B[[B[J[J)J", enter_load_model),
      jni::bind("freeModel", "(J)V", enter_free_model),
      jni::bind("threadCount", "(J)I", enter_thread_count),
      jni::bind("methodNamesUtf8", "(J)[[B", enter_method_names),
      jni::bind("methodBackendsUtf8", "(JI)[[B", enter_method_backends),
      jni::bind("describeValues", "(JIZ)[J", enter_describe_values),
      jni::bind("loadMethod", "(JI)V", enter_load_method),
      jni::bind("run", "(JIIJ[Ljava/lang/Object;[BJ)V", enter_run),
      jni::bind("addressOf", "(Ljava/lang/Object;)J", enter_address_of),
      jni::bind("enableUtf8", "(ZZJDJJJJ[B[B[[B[[B[[B)V", enter_enable),
      jni::bind("allowRunsUtf8", "([[B[JJ)V", enter_allow_runs),
      jni::bind("disable", "()V", enter_disable),
      jni::bind("isEnabled", "()Z", enter_is_enabled),
      jni::bind("clear", "()V", enter_clear),
      jni::bind("statusUtf8", "([J)[B", enter_status),
      jni::bind("serialize", "()[B", enter_serialize),
      jni::bind("detach", "([J)J", enter_detach),
      jni::bind("encodeBatch", "(JJ)[B", enter_encode_batch),
      jni::bind("batchModelsUtf8", "(J)[[B", enter_batch_models),
      jni::bind("batchRunsOfModel", "(JI)J", enter_batch_runs_of_model),
      jni::bind("freeBatch", "(J)V", enter_free_batch),
      jni::bind("setTagUtf8", "([B)V", enter_set_tag),
      jni::bind("setPosition", "(J)V", enter_set_position),
      jni::bind("setPhoneState", "(II)V", enter_set_phone_state),
      jni::bind("writeUtf8", "([B)V", enter_write),
      jni::bind("registeredOperatorsUtf8", "()[[B", enter_registered_operators),
      jni::bind("registeredBackendsUtf8", "()[[B", enter_registered_backends),
      jni::bind("versionsUtf8", "()[[B", enter_versions),
      jni::bind("recentLogUtf8", "()[[B", enter_recent_log),
      jni::bind("desktopDescriptorNumber", "(Ljava/lang/Object;)I", enter_desktop_descriptor_number),
  };
  return env->RegisterNatives(java_class, methods, static_cast<jint>(std::size(methods))) == JNI_OK;
}

}  // namespace etprof::jni
