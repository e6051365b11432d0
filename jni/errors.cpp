#include "errors.h"

#include <exception>
#include <new>

#include "convert.h"
#include "etprof/error.h"
#include "generated/bindings.h"

namespace etprof::jni {
namespace {

jclass bindings_class;
jmethodID make_failure;

// Allocates nothing in C++, since memory may be what ran out.
void raise(JNIEnv* env, jint code, bool destroyed, const char* message) noexcept {
  if (env->ExceptionCheck()) return;
  try {
    jobject failure =
        env->CallStaticObjectMethod(bindings_class, make_failure, code,
                                    static_cast<jboolean>(destroyed), from_text(env, message));
    if (!env->ExceptionCheck()) env->Throw(static_cast<jthrowable>(failure));
  } catch (...) {
    // Java could not hold the message, and has an OutOfMemoryError pending instead.
  }
}

}  // namespace

void prepare_errors(JNIEnv* env, jclass java_class) {
  make_failure =
      checked(env->GetStaticMethodID(java_class, "failure", "(IZ[B)Ljava/lang/Throwable;"));
  bindings_class = static_cast<jclass>(checked(env->NewGlobalRef(java_class)));
}

void throw_in_java(JNIEnv* env) noexcept {
  try {
    throw;
  } catch (const DestroyedError& error) {
    raise(env, kErrorInvalidState, true, error.what());
  } catch (const Error& error) {
    raise(env, static_cast<jint>(error.code()), false, error.what());
  } catch (const std::bad_alloc&) {
    raise(env, kErrorMemoryAllocationFailed, false, "Out of native memory. Destroy other modules.");
  } catch (const JavaExceptionPending&) {
    raise(env, kErrorMemoryAllocationFailed, false, "The virtual machine is out of memory.");
  } catch (const std::exception& error) {
    raise(env, kErrorInternal, false, error.what());
  } catch (...) {
    raise(env, kErrorInternal, false, "A backend threw something that is no std::exception.");
  }
}

}  // namespace etprof::jni
