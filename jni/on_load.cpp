// The library's only exported symbol.
#include <jni.h>

#include "convert.h"
#include "errors.h"
#include "generated/bindings.h"

#ifdef __ANDROID__
#include <android/log.h>

#include "etprof/runtime.h"
#endif

namespace etprof::jni {
namespace {

void send_log_to_logcat() {
#ifdef __ANDROID__
  set_log_sink([](char level, const char* line) {
    const int priority = level == 'D'   ? ANDROID_LOG_DEBUG
                         : level == 'I' ? ANDROID_LOG_INFO
                                        : ANDROID_LOG_ERROR;
    __android_log_write(priority, "etprof", line);
  });
#endif
}

bool bind_to_java(JNIEnv* env) {
  jclass java_class = checked(env->FindClass(kClassName));
  jmethodID handshake = checked(env->GetStaticMethodID(java_class, "handshake", "([B)Z"));
  const bool same_build =
      env->CallStaticBooleanMethod(java_class, handshake, from_text(env, kBuild));
  if (env->ExceptionCheck()) return false;
  // Java reports a mismatch: Android would replace an exception from here with one of its own.
  if (!same_build) return true;
  prepare_errors(env, java_class);
  send_log_to_logcat();
  return register_natives(env, java_class);
}

}  // namespace
}  // namespace etprof::jni

extern "C" __attribute__((visibility("default"))) jint JNICALL JNI_OnLoad(JavaVM* vm, void*) {
  void* env = nullptr;
  try {
    if (vm->GetEnv(&env, JNI_VERSION_1_6) == JNI_OK &&
        etprof::jni::bind_to_java(static_cast<JNIEnv*>(env))) {
      return JNI_VERSION_1_6;
    }
  } catch (...) {
    // A Java exception is pending, which names the class or method that is missing.
  }
  return JNI_ERR;
}
