// ExecuTorch's one thread pool: who uses it, when it may be resized, and how the process leaves it.
#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

namespace etprof::internal {

// Held for as long as a model is loaded. XNNPACK keeps the pool that it saw at load, so only the
// first holder may resize it.
class PoolLease {
 public:
  // 0 asks for the default. Throws for a count out of range.
  explicit PoolLease(int32_t threads);
  ~PoolLease();
  PoolLease(const PoolLease&) = delete;
  PoolLease& operator=(const PoolLease&) = delete;

  int32_t threads() const { return threads_; }

 private:
  int32_t threads_;
};

// Held while ExecuTorch loads, runs or frees. exit() destroys the pool and would hang if it were in
// use, so it waits for every holder, and admits no new one.
class ExitGuard {
 public:
  ExitGuard() : admitted_((holders.fetch_add(1) & kExiting) == 0) {}
  ~ExitGuard() { holders.fetch_sub(1); }
  ExitGuard(const ExitGuard&) = delete;
  ExitGuard& operator=(const ExitGuard&) = delete;

  bool admitted() const { return admitted_; }
  // Throws DestroyedError unless admitted().
  void check() const {
    if (!admitted_) refuse();
  }

 private:
  friend class PoolLease;
  [[noreturn]] static void refuse();
  static void wait_for_holders();

  static constexpr uint32_t kExiting = 1u << 31;
  static std::atomic<uint32_t> holders;
  bool admitted_;
};

// default_thread_count() for `cores` cores, given the speed of each where the system tells it.
int32_t count_fast_cores(const std::vector<long>& speeds, int32_t cores);

}  // namespace etprof::internal
