// A library to preload, which makes ExecuTorch's threads wait for work as they do in an app.
//
// Built for Android, pthreadpool polls 100,000 times before a thread goes to sleep. Built for
// Linux, as in ExecuTorch's wheel, it polls 1,000 times, so its threads sleep between operators and
// each operator pays for waking them. It sleeps by calling syscall(SYS_futex, ...). This library
// takes that call, polls for the remaining times, and then passes it on to the C library.
#include <dlfcn.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdarg>
#include <cstdint>

namespace {

constexpr int kMissingPolls = 100'000 - 1'000;
constexpr int kMissingYields = 10;

using SystemCall = long (*)(long, ...);

SystemCall real_syscall() {
  // Guarding a static's initialiser could itself wait on a futex, and so come back here.
  static std::atomic<SystemCall> found{nullptr};
  if (!found) found = reinterpret_cast<SystemCall>(dlsym(RTLD_NEXT, "syscall"));
  return found;
}

void relax() {
#if defined(__aarch64__)
  asm volatile("yield");
#elif defined(__x86_64__)
  asm volatile("pause");
#endif
}

bool changes_soon(const std::atomic<uint32_t>& word, uint32_t value) {
  for (int poll = 0; poll < kMissingPolls + kMissingYields; ++poll) {
    if (word.load(std::memory_order_acquire) != value) return true;
    if (poll < kMissingPolls) {
      relax();
    } else {
      sched_yield();
    }
  }
  return false;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] long syscall(long number, ...) noexcept {
  // Like the C library's, this takes six arguments however many the caller gave.
  long given[6];
  va_list list;
  va_start(list, number);
  for (long& argument : given) argument = va_arg(list, long);
  va_end(list);
  if (number == SYS_futex && static_cast<int>(given[1]) == FUTEX_WAIT_PRIVATE &&
      changes_soon(*reinterpret_cast<std::atomic<uint32_t>*>(given[0]),
                   static_cast<uint32_t>(given[2]))) {
    errno = EAGAIN;  // This is the kernel's answer when the word no longer has the value.
    return -1;
  }
  return real_syscall()(number, given[0], given[1], given[2], given[3], given[4], given[5]);
}
