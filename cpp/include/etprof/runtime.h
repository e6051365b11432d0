// Facts about ExecuTorch in this process. Any thread may ask; all text is valid UTF-8.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace etprof {

inline constexpr int32_t kMaxThreads = 256;

// This library's version, and that of the ExecuTorch it was built against ("" if unknown).
const char* library_version();
const char* executorch_version();

// Sorted and distinct.
std::vector<std::string> registered_operators();
std::vector<std::string> registered_backends();

// The process's last 16 lines of native log, oldest first.
std::vector<std::string> recent_log();

// Also passes each line of native log to `sink`, on the thread that logs it; null stops that.
// `level` is 'D', 'I', 'E' or 'F'. Without a sink only fatal lines are printed, to standard error.
using LogSink = void (*)(char level, const char* line);
void set_log_sink(LogSink sink);

// The cores that are faster than the slowest kind. Unless that kind is little, as on big.LITTLE, at
// least half of all cores. At least 1.
int32_t default_thread_count();

}  // namespace etprof
