// The native methods that steer and read the capture.
#include "etprof/profiler.h"

#include "convert.h"
#include "generated/bindings.h"

namespace etprof::jni {
namespace {

using Handle = std::optional<profiler::Batch>;

const profiler::Batch& batch_at(jlong handle) { return **reinterpret_cast<Handle*>(handle); }

jbyteArray trace_or_null(JNIEnv* env, const std::vector<uint8_t>& trace) {
  return trace.empty() ? nullptr : from_bytes(env, trace.data(), trace.size());
}

}  // namespace

void natives::enable(JNIEnv*, jboolean operators, jboolean shapes, jlong capture_bytes,
                     jdouble sample_rate, jlong max_runs, jlong max_bytes, jlong duration_nanos,
                     jlong slower_than_nanos, const std::string& journal_path,
                     const std::string& process_id, const std::vector<std::string>& models,
                     const std::vector<std::string>& label_keys,
                     const std::vector<std::string>& label_values) {
  profiler::Options options;
  options.level = operators ? profiler::Level::kOperators : profiler::Level::kRuns;
  options.shapes = shapes;
  options.max_bytes = capture_bytes;
  options.sample_rate = sample_rate;
  options.max_runs = max_runs;
  options.max_total_bytes = max_bytes;
  options.duration_ns = duration_nanos;
  options.slower_than_ns = slower_than_nanos;
  options.journal_path = journal_path;
  options.model_quotas = !journal_path.empty();
  options.device_clocks = journal_path.empty();
  options.process_id = process_id;
  options.models = models;
  for (size_t i = 0; i < label_keys.size(); ++i) {
    options.labels.emplace_back(label_keys[i], label_values[i]);
  }
  profiler::enable(options);
}

void natives::allow_runs(JNIEnv* env, const std::vector<std::string>& fingerprints, jlongArray runs,
                         jlong runs_of_others) {
  profiler::RunsByModel allowed;
  for (size_t i = 0; i < fingerprints.size(); ++i) {
    allowed.emplace_back(fingerprints[i], long_at(env, runs, i));
  }
  profiler::allow_runs(allowed, runs_of_others);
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

jlong natives::detach(JNIEnv* env, jlongArray numbers) {
  // Allocated first, so that nothing can fail once the runs have left the capture.
  auto handle = std::make_unique<Handle>();
  const Handle& batch = *handle = profiler::detach();
  if (!batch) return 0;
  jlong values[kBatchSize] = {};
  values[kBatchRunsKept] = batch->runs();
  values[kBatchRunsDropped] = batch->dropped();
  env->SetLongArrayRegion(numbers, 0, kBatchSize, values);
  return reinterpret_cast<jlong>(handle.release());
}

jbyteArray natives::encode_batch(JNIEnv* env, jlong batch, jlong max_runs) {
  return trace_or_null(env, batch_at(batch).encode(max_runs));
}

std::vector<std::string> natives::batch_models(JNIEnv*, jlong batch) {
  std::vector<std::string> fingerprints;
  for (const auto& model : batch_at(batch).runs_by_model()) fingerprints.push_back(model.first);
  return fingerprints;
}

jlong natives::batch_runs_of_model(JNIEnv*, jlong batch, jint model) {
  return batch_at(batch).runs_by_model()[static_cast<size_t>(model)].second;
}

void natives::free_batch(JNIEnv*, jlong batch) { delete reinterpret_cast<Handle*>(batch); }

void natives::set_tag(JNIEnv*, const std::string& tag) { profiler::set_tag(tag); }

void natives::set_position(JNIEnv*, jlong position) { profiler::set_position(position); }

void natives::set_phone_state(JNIEnv*, jint thermal_status, jint battery_saver) {
  profiler::set_phone_state(thermal_status, battery_saver);
}

void natives::write(JNIEnv*, const std::string& path) { profiler::write(path); }

}  // namespace etprof::jni
