// Generated from schemas/jni.yaml by `python harness generate`. Do not edit.
#include "generated/bindings.h"

#include <etprof/model.h>

#include <iterator>

#include "convert.h"
#include "errors.h"

namespace etprof::jni {
namespace {

static_assert(kModeMmap == static_cast<jlong>(::etprof::LoadMode::kMmap));

void JNICALL enter_nothing(JNIEnv* env, jclass) noexcept {
  try {
    return natives::nothing(env);
  } catch (...) {
    jni::throw_in_java(env);
  }
}

jlong JNICALL enter_every_plain_type(
    JNIEnv* env,
    jclass,
    jboolean flag,
    jint small,
    jlong large,
    jdouble real,
    jbyteArray bytes,
    jlongArray numbers,
    jobject thing,
    jobjectArray many_things) noexcept {
  try {
    return natives::every_plain_type(
        env,
        flag,
        small,
        large,
        real,
        bytes,
        numbers,
        thing,
        many_things);
  } catch (...) {
    jni::throw_in_java(env);
    return {};
  }
}

void JNICALL enter_take_text(
    JNIEnv* env,
    jclass,
    jbyteArray text,
    jint count) noexcept {
  try {
    return natives::take_text(
        env,
        jni::to_text(env, text),
        count);
  } catch (...) {
    jni::throw_in_java(env);
  }
}

jobjectArray JNICALL enter_map_texts(
    JNIEnv* env,
    jclass,
    jobjectArray texts) noexcept {
  try {
    return jni::from_texts(env, natives::map_texts(env, jni::to_texts(env, texts)));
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
      jni::bind("nothing", "()V", enter_nothing),
      jni::bind("everyPlainType", "(ZIJD[B[JLjava/lang/Object;[Ljava/lang/Object;)J", enter_every_plain_type),
      jni::bind("takeTextUtf8", "([BI)V", enter_take_text),
      jni::bind("mapTextsUtf8", "([[B)[[B", enter_map_texts),
  };
  return env->RegisterNatives(java_class, methods, static_cast<jint>(std::size(methods))) == JNI_OK;
}

}  // namespace etprof::jni
