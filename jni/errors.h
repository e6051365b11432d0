// Turns C++ exceptions into Java ones.
#pragma once

#include <jni.h>

namespace etprof::jni {

// Unwinds to the entry when a Java exception is pending already, such as an OutOfMemoryError.
struct JavaExceptionPending {};

// For the JNI functions that return null when they fail.
template <typename Pointer>
Pointer checked(Pointer result) {
  if (result == nullptr) throw JavaExceptionPending{};
  return result;
}

// Finds what throw_in_java() calls. Call it once, before any native method can run.
void prepare_errors(JNIEnv* env, jclass java_class);

// Call it in a catch block. Leaves a Java exception pending for the one being handled.
void throw_in_java(JNIEnv* env) noexcept;

}  // namespace etprof::jni
