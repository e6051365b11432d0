#include "etprof/profiler.h"

#include <cinttypes>
#include <mutex>

#include "base/atomic_file.h"
#include "base/log.h"
#include "base/text.h"
#include "profiling/capture.h"
#include "profiling/trace_file.h"

namespace etprof {
namespace internal {
namespace {

struct Switch {
  // Held only to read or replace the members.
  std::mutex mutex;
  std::shared_ptr<Capture> capture;
  std::string last_error;
  // Makes enable() calls take turns, so that captures start in the order of their numbers.
  std::mutex enable_mutex;
};

// Never destroyed: other threads may still run models while the process exits.
Switch& the_switch() {
  static auto* instance = new Switch;
  return *instance;
}

void check_range(const char* option, int64_t value, int64_t least, int64_t most = INT64_MAX) {
  if (value >= least && value <= most) return;
  throw Error(
      ErrorCode::kInvalidArgument,
      format("The profiling option %s is %" PRId64 ". Give %" PRId64 " or more%s.", option, value,
             least, most == INT64_MAX ? "" : format(", up to %" PRId64, most).c_str()));
}

void check_options(const profiler::Options& options) {
  check_range("level", static_cast<int64_t>(options.level), 0, 1);
  check_range("max_runs", options.max_runs, 0);
  check_range("max_total_bytes", options.max_total_bytes, 0);
  check_range("max_bytes", options.max_bytes, 1, profiler::kLargestMaxBytes);
  check_range("duration_ns", options.duration_ns, 0);
  check_range("slower_than_ns", options.slower_than_ns, 0);
  if (!(options.sample_rate >= 0 && options.sample_rate <= 1)) {
    throw Error(
        ErrorCode::kInvalidArgument,
        format("The profiling option sample_rate is %g. Give 0 to 1.", options.sample_rate));
  }
  if (!profiler::can_trace()) {
    throw Error(ErrorCode::kNotSupported,
                "This build cannot profile: its ExecuTorch has no event tracer. Build ExecuTorch "
                "with -DEXECUTORCH_ENABLE_EVENT_TRACER=ON, then this library again.");
  }
}

template <typename Action>
void remembering_errors(Action action) {
  try {
    action();
  } catch (const Error& error) {
    log_line('E', "%s", error.what());
    const std::lock_guard lock(the_switch().mutex);
    the_switch().last_error = error.what();
    throw;
  }
}

}  // namespace

std::shared_ptr<Capture> current_capture() {
  const std::lock_guard lock(the_switch().mutex);
  return the_switch().capture;
}

}  // namespace internal

namespace profiler {

using internal::current_capture;
using internal::the_switch;

void enable(const Options& options) {
  internal::remembering_errors([&] { internal::check_options(options); });
  const std::lock_guard turn(the_switch().enable_mutex);
  const auto old = current_capture();
  auto capture = std::make_shared<internal::Capture>(old ? old->number() + 1 : 1, options);
  {
    const std::lock_guard lock(the_switch().mutex);
    internal::recording_capture = capture->number();
    the_switch().capture = std::move(capture);
    the_switch().last_error.clear();
  }
  // Methods keep the old capture until their next run, so it must not keep its runs.
  if (old) old->close();
}

void allow_runs(const RunsByModel& runs, int64_t runs_of_others) {
  if (const auto capture = current_capture()) capture->allow_runs(runs, runs_of_others);
}

void disable() {
  // A duration that is already over is what ended the recording, not this call.
  if (is_enabled()) internal::recording_capture = 0;
}

bool is_enabled() {
  if (internal::recording_capture == 0) return false;
  current_capture()->check_recording();
  return internal::recording_capture != 0;
}

void clear() {
  if (const auto capture = current_capture()) capture->clear();
}

Status status() {
  Status status;
  const auto capture = current_capture();
  const char* loss = capture ? capture->read_status(status) : nullptr;
  const std::lock_guard lock(the_switch().mutex);
  status.last_error = loss && the_switch().last_error.empty() ? loss : the_switch().last_error;
  return status;
}

std::vector<uint8_t> serialize() {
  const auto capture = current_capture();
  return capture ? capture->serialize() : std::vector<uint8_t>();
}

void write(const std::string& path) {
  internal::remembering_errors([&] {
    const std::vector<uint8_t> trace = serialize();
    if (trace.empty()) {
      throw Error(ErrorCode::kInvalidState,
                  internal::format("Nothing was written to '%s': the capture is empty. Enable "
                                   "profiling, then run a model.",
                                   path.c_str()));
    }
    internal::write_atomically(path, trace.data(), trace.size());
  });
}

int64_t Batch::runs() const { return contents_->inferences(); }
int64_t Batch::dropped() const { return contents_->dropped(); }

std::vector<uint8_t> Batch::encode(int64_t max_runs) const {
  return internal::encode_trace(capture_->settings(), contents_->snapshot(), max_runs);
}

std::optional<Batch> detach() {
  auto capture = current_capture();
  RunsByModel runs_by_model;
  auto contents = capture ? capture->detach(runs_by_model) : nullptr;
  if (!contents) return {};
  return Batch(std::move(capture), std::move(contents), std::move(runs_by_model));
}

}  // namespace profiler
}  // namespace etprof
