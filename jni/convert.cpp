#include "convert.h"

#include <limits>

#include "errors.h"
#include "etprof/error.h"

namespace etprof::jni {

jsize array_length(size_t length) {
  if (length > static_cast<size_t>(std::numeric_limits<jsize>::max())) {
    throw Error(ErrorCode::kNotSupported,
                std::to_string(length) + " elements are more than a Java array can hold.");
  }
  return static_cast<jsize>(length);
}

jlong long_at(JNIEnv* env, jlongArray array, size_t index) {
  jlong value = 0;
  env->GetLongArrayRegion(array, static_cast<jsize>(index), 1, &value);
  return value;
}

jbyteArray from_bytes(JNIEnv* env, const void* data, size_t size) {
  const jsize length = array_length(size);
  jbyteArray array = checked(env->NewByteArray(length));
  if (length > 0) env->SetByteArrayRegion(array, 0, length, static_cast<const jbyte*>(data));
  return array;
}

std::string to_text(JNIEnv* env, jbyteArray text) {
  const jsize length = env->GetArrayLength(text);
  std::string result(static_cast<size_t>(length), '\0');
  env->GetByteArrayRegion(text, 0, length, reinterpret_cast<jbyte*>(result.data()));
  return result;
}

jbyteArray from_text(JNIEnv* env, std::string_view text) {
  return from_bytes(env, text.data(), text.size());
}

std::vector<std::string> to_texts(JNIEnv* env, jobjectArray texts) {
  std::vector<std::string> result;
  for (jsize i = 0, length = env->GetArrayLength(texts); i < length; ++i) {
    const LocalRef text(env, env->GetObjectArrayElement(texts, i));
    result.push_back(to_text(env, static_cast<jbyteArray>(text.get())));
  }
  return result;
}

jobjectArray from_texts(JNIEnv* env, const std::vector<std::string>& texts) {
  const jsize length = array_length(texts.size());
  jobjectArray result =
      checked(env->NewObjectArray(length, checked(env->FindClass("[B")), nullptr));
  for (jsize i = 0; i < length; ++i) {
    const LocalRef text(env, from_text(env, texts[static_cast<size_t>(i)]));
    env->SetObjectArrayElement(result, i, text.get());
  }
  return result;
}

}  // namespace etprof::jni
