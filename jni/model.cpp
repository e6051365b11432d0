// The native methods that load and run a model.
#include "etprof/model.h"

#include <algorithm>
#include <cstdint>
#include <functional>

#include "convert.h"
#include "errors.h"
#include "etprof/profiler.h"
#include "frame.h"
#include "generated/bindings.h"

namespace etprof::jni {
namespace {

Model& model_at(jlong address) {
  return *reinterpret_cast<Model*>(static_cast<uintptr_t>(address));
}

const MethodInfo& method_of(jlong model, jint method) {
  return model_at(model).methods()[static_cast<size_t>(method)];
}

}  // namespace

jlong natives::load_model(JNIEnv* env, const std::string& name, jobject buffer, jint descriptor,
                          jlong offset, jlong length, const std::vector<std::string>& data_files,
                          jint load_mode, jint threads, jint share_state,
                          const std::vector<std::string>& option_backends,
                          const std::vector<std::string>& option_keys, jlongArray option_kinds,
                          jlongArray option_values) {
  Source source = PathSource{name};
  if (buffer != nullptr) {
    source = BufferSource{env->GetDirectBufferAddress(buffer), static_cast<size_t>(length), name};
  } else if (descriptor != kNoDescriptor) {
    source = DescriptorSource{descriptor, offset, length, name};
  }
  LoadOptions options;
  options.mode = static_cast<LoadMode>(load_mode);
  options.threads = threads;
  if (share_state >= 0) options.share_state = share_state != 0;
  for (const std::string& path : data_files) options.data.emplace_back(PathSource{path});
  for (size_t i = 0; i < option_keys.size(); ++i) {
    const auto value = static_cast<int32_t>(long_at(env, option_values, i));
    options.backend_options.push_back({option_backends[i], option_keys[i], value});
    if (long_at(env, option_kinds, i) == kKindBool)
      options.backend_options.back().value = value != 0;
  }
  return static_cast<jlong>(reinterpret_cast<uintptr_t>(new Model(source, options)));
}

void natives::free_model(JNIEnv*, jlong model) { delete &model_at(model); }

jint natives::thread_count(JNIEnv*, jlong model) { return model_at(model).thread_count(); }

std::vector<std::string> natives::method_names(JNIEnv*, jlong model) {
  std::vector<std::string> names;
  for (const MethodInfo& method : model_at(model).methods()) names.push_back(method.name);
  return names;
}

std::vector<std::string> natives::method_backends(JNIEnv*, jlong model, jint method) {
  return method_of(model, method).backends;
}

jlongArray natives::describe_values(JNIEnv* env, jlong model, jint method, jboolean outputs) {
  const MethodInfo& info = method_of(model, method);
  const std::vector<ValueInfo>& values = outputs ? info.outputs : info.inputs;
  jlongArray slots = checked(env->NewLongArray(array_length(values.size() * kSlotSize)));
  jsize start = 0;
  for (const ValueInfo& value : values) {
    env->SetLongArrayRegion(slots, start, kSlotSize, describe(value).data());
    start += kSlotSize;
  }
  return slots;
}

void natives::load_method(JNIEnv*, jlong model, jint method) {
  model_at(model).load_method(static_cast<size_t>(method));
}

void natives::run(JNIEnv* env, jlong model, jint method, jint input_count, jlong frame_address,
                  jobjectArray objects, jbyteArray tag, jlong position) {
  const auto run = [&] {
    const Frame frame(env, frame_address, objects);
    Call call(model_at(model), static_cast<size_t>(method), static_cast<size_t>(input_count));
    jsize place = 0;
    while (place < input_count) frame.give_input(call, place++);
    call.run();
    for (size_t i = 0, count = call.output_count(); i < count; ++i) {
      frame.receive_output(call, i, place++);
    }
  };
  if (tag == nullptr) return run();
  char text[256];  // More than a tag keeps, so that it is cut between two characters.
  const jsize size = std::min<jsize>(env->GetArrayLength(tag), sizeof text);
  env->GetByteArrayRegion(tag, 0, size, reinterpret_cast<jbyte*>(text));
  profiler::with_tag({text, static_cast<size_t>(size)}, position, std::cref(run));
}

jlong natives::address_of(JNIEnv* env, jobject buffer) {
  return static_cast<jlong>(reinterpret_cast<uintptr_t>(env->GetDirectBufferAddress(buffer)));
}

}  // namespace etprof::jni
