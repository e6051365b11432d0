// Two clocks: a counter that is cheap enough to read for every event, and the nanosecond timeline
// on which ExecuTorch's delegates report. Each run ties the two together at its start and its end,
// since a counter may run on while a phone sleeps.
#pragma once

#include <cstdint>

namespace etprof::internal {

uint64_t timeline_ns();
// Since 1970.
int64_t wall_clock_ns();
// Never goes back, and counts time asleep.
int64_t uptime_ns();
// Never goes back, and stands still during sleep.
int64_t monotonic_ns();
// What that clock would have read at the timeline's zero, had the device not slept since.
int64_t at_timeline_zero(int64_t (*clock)());
// A system call.
int64_t thread_cpu_ns();

// How far the wall clock has moved against the timeline, through sleep or by being set.
class ClockShift {
 public:
  explicit ClockShift(int64_t wall_clock_at_zero) : zero_(wall_clock_at_zero) {}

  // For a moment that has just passed. It ignores moves of under a tenth of a second.
  int64_t ms_at(uint64_t timeline_now);

 private:
  int64_t zero_;
  int64_t shift_ns_ = 0;
};

class Counter {
 public:
  Counter();

  // Whether read() is one instruction rather than a call.
  bool is_inline() const {
#if defined(__aarch64__)
    return true;
#else
    return invariant_tsc_;
#endif
  }

  // Not ordered with the instructions around it: a barrier would cost more than the few cycles of
  // error that it removes.
  uint64_t read() const {
    return __builtin_expect(is_inline(), true) ? read_inline() : timeline_ns();
  }

  // For a caller that has checked is_inline().
  static uint64_t read_inline() {
#if defined(__aarch64__)
    uint64_t ticks;
    asm volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#elif defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#else
    return timeline_ns();
#endif
  }

 private:
  [[maybe_unused]] bool invariant_tsc_ = false;
};

// One moment on both clocks.
struct Instant {
  uint64_t ticks;
  uint64_t ns;
};

Instant read_instant(const Counter& counter);

// Converts the ticks that were read between two instants.
class TickScale {
 public:
  TickScale(Instant start, Instant end)
      : start_(start),
        ticks_(static_cast<int64_t>(end.ticks - start.ticks)),
        ns_per_tick_(ticks_ > 0 ? static_cast<double>(end.ns - start.ns) / ticks_ : 0) {}

  // Stays between the instants even if the counters of two cores disagree.
  uint64_t to_ns(uint64_t ticks) const {
    const auto elapsed = static_cast<int64_t>(ticks - start_.ticks);
    if (elapsed <= 0) return start_.ns;
    return start_.ns + static_cast<int64_t>((elapsed < ticks_ ? elapsed : ticks_) * ns_per_tick_);
  }

 private:
  Instant start_;
  int64_t ticks_;
  double ns_per_tick_;
};

}  // namespace etprof::internal
