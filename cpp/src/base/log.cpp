#include "base/log.h"

#include <executorch/runtime/backend/interface.h>
#include <executorch/runtime/backend/options.h>
#include <executorch/runtime/platform/platform.h>
#include <executorch/runtime/platform/runtime.h>

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <mutex>

#include "base/system.h"
#include "base/text.h"
#include "etprof/runtime.h"

namespace etprof {
namespace internal {
namespace {

constexpr uint64_t kLinesKept = 128;
constexpr uint64_t kRecentLines = 16;
constexpr int kLinesInReason = 6;

struct LogLine {
  uint32_t thread;
  char level;
  char text[256];  // ExecuTorch's own limit.
};

// Plain data, so that logging allocates nothing and still works while the process exits.
LogLine log_lines[kLinesKept];
std::atomic<LogSink> log_sink;
thread_local bool log_muted;

std::mutex& log_mutex() {
  static auto* mutex = new std::mutex;
  return *mutex;
}

uint64_t first_of_last(uint64_t lines) { return lines_logged - std::min(lines, +lines_logged); }

void on_executorch_log(et_timestamp_t, et_pal_log_level_t level, const char*, const char*, size_t,
                       const char* message, size_t) {
  log_line(static_cast<char>(level), "%s", message);
}

}  // namespace

std::atomic<uint64_t> lines_logged;

void start_executorch() {
  [[maybe_unused]] static const bool started = [] {
    using executorch::runtime::PalImpl;
    executorch::runtime::runtime_init();
#if !defined(__ANDROID__)
    // ExecuTorch's Android builds share packed weights between methods, and its wheel does not.
    executorch::runtime::BackendOptions<1> options;
    options.set_option("weight_cache_enabled", true);
    static_cast<void>(executorch::runtime::set_option("XnnpackBackend", options.view()));
#endif
    return executorch::runtime::register_pal(PalImpl::create(on_executorch_log, "etprof"));
  }();
}

void log_line(char level, const char* pattern, ...) noexcept {
  if (log_muted) return;
  LogLine line{thread_id(), level, {}};
  va_list arguments;
  va_start(arguments, pattern);
  std::vsnprintf(line.text, sizeof line.text, pattern, arguments);
  va_end(arguments);
  make_valid_utf8(line.text, std::strlen(line.text));
  {
    const std::lock_guard lock(log_mutex());
    log_lines[lines_logged++ % kLinesKept] = line;
  }
  if (const LogSink sink = log_sink) {
    sink(level, line.text);
  } else if (level == 'F') {
    std::fprintf(stderr, "ExecuTorch: %s\n", line.text);
  }
}

std::string LogMark::reason() const {
  const std::lock_guard lock(log_mutex());
  std::string reason;
  int count = 0;
  for (uint64_t i = std::max(first_, first_of_last(kLinesKept)); i < lines_logged; ++i) {
    const LogLine& line = log_lines[i % kLinesKept];
    if (line.thread != thread_id() || line.level != 'E') continue;
    std::string_view text = line.text;
    text = text.substr(0, text.find_last_not_of(" \n") + 1);
    // A failed kernel is followed by one "arg N with type id M" for each of its arguments.
    if (text.substr(0, 4) == "arg " || reason.find(text) != std::string::npos) continue;
    append_item(reason, text, "; ");
    if (++count == kLinesInReason) break;
  }
  return reason;
}

MutedLog::MutedLog() { log_muted = true; }
MutedLog::~MutedLog() { log_muted = false; }

}  // namespace internal

std::vector<std::string> recent_log() {
  using namespace internal;
  const std::lock_guard lock(log_mutex());
  std::vector<std::string> lines;
  for (uint64_t i = first_of_last(kRecentLines); i < lines_logged; ++i) {
    const LogLine& line = log_lines[i % kLinesKept];
    lines.push_back(format("%c %s", line.level, line.text));
  }
  return lines;
}

void set_log_sink(LogSink sink) { internal::log_sink = sink; }

}  // namespace etprof
