#include "profiling/clock.h"

#include <executorch/runtime/platform/platform.h>
#include <time.h>

#include <algorithm>
#include <cstdlib>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace etprof::internal {
namespace {

int64_t read_clock(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return int64_t{now.tv_sec} * 1'000'000'000 + now.tv_nsec;
}

}  // namespace

// profiler::can_trace() checks that a tick is a nanosecond, as it is on Android, Linux and macOS.
uint64_t timeline_ns() { return executorch::runtime::pal_current_ticks(); }

int64_t wall_clock_ns() { return read_clock(CLOCK_REALTIME); }

int64_t uptime_ns() {
#if defined(CLOCK_BOOTTIME)
  return read_clock(CLOCK_BOOTTIME);
#else
  return read_clock(CLOCK_MONOTONIC);
#endif
}

int64_t monotonic_ns() { return read_clock(CLOCK_MONOTONIC); }

int64_t at_timeline_zero(int64_t (*clock)()) {
  // A pause between the two readings makes the difference smaller, so the largest is the truest.
  int64_t zero = INT64_MIN;
  for (int attempt = 0; attempt < 3; ++attempt) {
    const int64_t reading = clock();
    zero = std::max(zero, reading - static_cast<int64_t>(timeline_ns()));
  }
  return zero;
}

int64_t thread_cpu_ns() { return read_clock(CLOCK_THREAD_CPUTIME_ID); }

int64_t ClockShift::ms_at(uint64_t timeline_now) {
#if defined(CLOCK_REALTIME_COARSE)
  constexpr clockid_t kCheapClock = CLOCK_REALTIME_COARSE;  // A few milliseconds behind.
#else
  constexpr clockid_t kCheapClock = CLOCK_REALTIME;
#endif
  const auto has_moved = [&](int64_t shift) { return std::abs(shift - shift_ns_) > 100'000'000; };
  if (has_moved(read_clock(kCheapClock) - zero_ - static_cast<int64_t>(timeline_now))) {
    // Or this thread has only had to wait since that moment.
    const int64_t shift = wall_clock_ns() - zero_ - static_cast<int64_t>(timeline_ns());
    if (has_moved(shift)) shift_ns_ = shift;
  }
  return shift_ns_ / 1'000'000;
}

Counter::Counter() {
#if defined(__x86_64__)
  static const bool invariant = [] {
    unsigned eax, ebx, ecx, edx;
    return __get_cpuid(0x80000007, &eax, &ebx, &ecx, &edx) && (edx & 1u << 8);
  }();
  invariant_tsc_ = invariant;
#endif
}

Instant read_instant(const Counter& counter) {
  // A thread that is preempted between the two clocks would stretch the whole run: read again.
  constexpr uint64_t kUndisturbedNs = 1000;
  for (int attempts_left = 2;; --attempts_left) {
    const uint64_t before = timeline_ns();
    const uint64_t ticks = counter.read();
    const uint64_t width = timeline_ns() - before;
    if (width < kUndisturbedNs || attempts_left == 0) return {ticks, before + width / 2};
  }
}

}  // namespace etprof::internal
