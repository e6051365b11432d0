#include "base/system.h"

#include <pthread.h>
#include <sys/syscall.h>

#include <cerrno>
#include <cstdlib>
#include <random>
#include <system_error>

#include "etprof/error.h"

namespace etprof::internal {

uint32_t thread_id() {
#if defined(__APPLE__)
  uint64_t id = 0;
  pthread_threadid_np(nullptr, &id);
  return static_cast<uint32_t>(id);
#elif defined(__BIONIC__)
  return static_cast<uint32_t>(gettid());  // Bionic caches it.
#else
  static thread_local const auto id = static_cast<uint32_t>(syscall(SYS_gettid));
  return id;
#endif
}

std::string errno_text() { return std::generic_category().message(errno); }

uint64_t random_bits() {
#if defined(__BIONIC__)
  // The NDK's random_device opens a file each time, and throws when the app has no descriptor left.
  return uint64_t{arc4random()} << 32 | arc4random();
#else
  std::random_device device;
  return uint64_t{device()} << 32 | device();
#endif
}

void check_path(const std::string& path) {
  if (path.find('\0') != std::string::npos) {
    throw Error(ErrorCode::kAccessFailed, path + ": the path holds a NUL character. Remove it.");
  }
}

}  // namespace etprof::internal
