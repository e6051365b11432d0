// Copies text and arrays between Java and C++. Text is real UTF-8, in a byte[].
#pragma once

#include <jni.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace etprof::jni {

// Deletes a local reference early: a loop may make more than the 16 that JNI promises.
class LocalRef {
 public:
  LocalRef(JNIEnv* env, jobject object) : env_(env), object_(object) {}
  ~LocalRef() { env_->DeleteLocalRef(object_); }
  LocalRef(const LocalRef&) = delete;
  LocalRef& operator=(const LocalRef&) = delete;

  jobject get() const { return object_; }

 private:
  JNIEnv* env_;
  jobject object_;
};

// Throws if a Java array cannot be that long.
jsize array_length(size_t length);

jlong long_at(JNIEnv* env, jlongArray array, size_t index);

jbyteArray from_bytes(JNIEnv* env, const void* data, size_t size);

std::string to_text(JNIEnv* env, jbyteArray text);
jbyteArray from_text(JNIEnv* env, std::string_view text);

std::vector<std::string> to_texts(JNIEnv* env, jobjectArray texts);
jobjectArray from_texts(JNIEnv* env, const std::vector<std::string>& texts);

}  // namespace etprof::jni
