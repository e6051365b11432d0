// The native methods that tell about the process.
#include "etprof/runtime.h"

#include "errors.h"
#include "generated/bindings.h"

namespace etprof::jni {

std::vector<std::string> natives::registered_operators(JNIEnv*) {
  return etprof::registered_operators();
}

std::vector<std::string> natives::registered_backends(JNIEnv*) {
  return etprof::registered_backends();
}

std::vector<std::string> natives::versions(JNIEnv*) {
  return {library_version(), executorch_version()};
}

std::vector<std::string> natives::recent_log(JNIEnv*) { return etprof::recent_log(); }

jint natives::desktop_descriptor_number(JNIEnv* env, jobject file) {
  return env->GetIntField(file, checked(env->GetFieldID(env->GetObjectClass(file), "fd", "I")));
}

}  // namespace etprof::jni
