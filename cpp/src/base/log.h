// Keeps ExecuTorch's latest log lines, which are the only place where it gives its reasons.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>

namespace etprof::internal {

// Starts ExecuTorch and routes its log here. Call before any other use of it; may be repeated.
void start_executorch();

// Never throws, so ExecuTorch's callbacks may use it. The line is cut at 255 bytes.
[[gnu::format(printf, 2, 3)]] void log_line(char level, const char* pattern, ...) noexcept;

extern std::atomic<uint64_t> lines_logged;

// Made before a call into ExecuTorch, at the cost of one load, to explain that call if it fails.
class LogMark {
 public:
  // The first few distinct errors that this thread has logged since.
  std::string reason() const;

 private:
  // Relaxed is enough: a thread sees its own earlier lines, and only those matter.
  uint64_t first_ = lines_logged.load(std::memory_order_relaxed);
};

// While one lives, what its thread logs is discarded.
struct MutedLog {
  MutedLog();
  ~MutedLog();
};

}  // namespace etprof::internal
