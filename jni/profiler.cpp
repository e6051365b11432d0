// The native methods that steer and read the capture.
#include "etprof/profiler.h"

#include "convert.h"
#include "generated/bindings.h"

namespace etprof::jni {
namespace {

jbyteArray trace_or_null(JNIEnv* env, const std::vector<uint8_t>& trace) {
  return trace.empty() ? nullptr : from_bytes(env, trace.data(), trace.size());
}

}  // namespace

void natives::enable(JNIEnv*, jboolean operators, jlong capture_bytes, jdouble sample_rate,
                     jlong max_runs, jlong max_bytes, jlong duration_nanos, jlong slower_than_nanos,
                     const std::vector<std::string>& models,
                     const std::vector<std::string>& label_keys,
                     const std::vector<std::string>& label_values) {
  profiler::Options options;
  options.level = operators ? profiler::Level::kOperators : profiler::Level::kRuns;
  options.max_bytes = capture_bytes;
  options.sample_rate = sample_rate;
  options.max_runs = max_runs;
  options.max_total_bytes = max_bytes;
  options.duration_ns = duration_nanos;
  options.slower_than_ns = slower_than_nanos;
  options.models = models;
  for (size_t i = 0; i < label_keys.size(); ++i) {
    options.labels.emplace_back(label_keys[i], label_values[i]);
  }
  profiler::enable(options);
}

void natives::disable(JNIEnv*) { profiler::disable(); }

jboolean natives::is_enabled(JNIEnv*) { return profiler::is_enabled(); }

void natives::clear(JNIEnv*) { profiler::clear(); }

std::string natives::status(JNIEnv* env, jlongArray numbers) {
  const profiler::Status now = profiler::status();
  jlong values[kStatusSize] = {};
  values[kStatusEnabled] = now.enabled;
  values[kStatusLimit] = static_cast<jlong>(now.ended_by);
  values[kStatusCaptureNumber] = now.capture_number;
  values[kStatusRunsKept] = now.runs_kept;
  values[kStatusRunsDropped] = now.runs_dropped;
  values[kStatusRunsRecorded] = now.runs_recorded;
  values[kStatusLoadsKept] = now.loads_kept;
  values[kStatusBytes] = now.bytes;
  env->SetLongArrayRegion(numbers, 0, kStatusSize, values);
  return now.last_error;
}

jbyteArray natives::serialize(JNIEnv* env) { return trace_or_null(env, profiler::serialize()); }

jbyteArray natives::take(JNIEnv* env, jlong capture_number) {
  return trace_or_null(env, profiler::take(capture_number).trace);
}

void natives::write(JNIEnv*, const std::string& path) { profiler::write(path); }

}  // namespace etprof::jni
