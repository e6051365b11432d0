// Generated from schemas/jni.yaml by `python harness generate`. Do not edit.
#pragma once

#include <jni.h>

#include <string>
#include <vector>

namespace etprof::jni {

inline constexpr char kBuild[] = "VERSION+5b62c736292e";
inline constexpr char kClassName[] = "org/pytorch/executorch/NativeBindings";

// Checked against C++.
inline constexpr jint kModeMmap = 1;

// Plain numbers, under a description that is long enough to need more than one line of a comment in
// either language.
inline constexpr jint kLowest = -16;

// Binds the methods below to the Java class. False leaves a Java exception pending.
bool register_natives(JNIEnv* env, jclass java_class);

// Define each by its qualified name, as `natives::name`, outside this namespace: a definition that
// disagrees then fails to compile. Any of them may throw; Java receives an exception.
namespace natives {

// Takes and gives nothing.
void nothing(JNIEnv* env);

// Needs no wrapper.
jlong every_plain_type(
    JNIEnv* env,
    jboolean flag,
    jint small,
    jlong large,
    jdouble real,
    jbyteArray bytes,
    jlongArray numbers,
    jobject thing,
    jobjectArray many_things);

// Encodes.
void take_text(
    JNIEnv* env,
    const std::string& text,
    jint count);

// Encodes and decodes.
std::vector<std::string> map_texts(
    JNIEnv* env,
    const std::vector<std::string>& texts);

}  // namespace natives
}  // namespace etprof::jni
