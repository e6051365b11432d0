#include <jni.h>

extern "C" JNIEXPORT jstring JNICALL Java_standin_BadUtf8_make(JNIEnv* env, jclass) {
  return env->NewStringUTF("\xff");
}
