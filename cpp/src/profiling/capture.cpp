#include "profiling/capture.h"

#include <algorithm>

#include "base/scope_exit.h"
#include "profiling/etdump_writer.h"
#include "profiling/trailer.h"

namespace etprof::internal {
namespace {

// The headers of the FlatBuffer and the trailer, and the trailer's keys.
constexpr int64_t kFileOverhead = 512;
constexpr size_t kLeftoversPerRun = 4;

}  // namespace

using profiler::Limit;

std::atomic<int64_t> recording_capture;

Capture::Capture(int64_t number, profiler::Options options)
    : number_(number),
      options_(std::move(options)),
      started_ns_(uptime_ns()),
      settings_json_(settings_json(options_, wall_clock_ns() - timeline_ns())),
      room_(options_.max_bytes - kFileOverhead - static_cast<int64_t>(settings_json_.size())),
      list_(std::make_shared<RunList>()) {}

bool Capture::wants(const Origin& origin) const {
  const auto names_it = [&](const std::string& model) {
    return model == origin.model || model == origin.fingerprint;
  };
  return options_.models.empty() ||
         std::any_of(options_.models.begin(), options_.models.end(), names_it);
}

bool Capture::check_recording() {
  if (options_.duration_ns > 0 && uptime_ns() - started_ns_ >= options_.duration_ns) {
    const std::lock_guard lock(mutex_);
    end(Limit::kDuration);
  }
  return recording_capture == number_;
}

void Capture::end(Limit limit) {
  int64_t expected = number_;
  if (recording_capture.compare_exchange_strong(expected, 0)) ended_by_ = limit;
}

// Counts a run against the limits. Runs on other threads may have used them up since it started.
bool Capture::admit(RunKind kind, int64_t bytes) {
  if (full_) return false;
  if (options_.max_total_bytes > 0 && bytes > options_.max_total_bytes - bytes_recorded_) {
    full_ = true;
    end(Limit::kMaxTotalBytes);
    return false;
  }
  bytes_recorded_ += bytes;
  if (kind == RunKind::kInference && ++runs_recorded_ == options_.max_runs) {
    full_ = true;
    end(Limit::kMaxRuns);
  }
  return true;
}

void Capture::add(Run::Ptr run) noexcept {
  const Layout& layout = *run->layout;
  if (layout.shared_bytes + layout.run_bytes > room_) return lose(layout.kind, kRunTooLarge);
  RunSpan unwanted, leftovers;
  {
    const std::lock_guard lock(mutex_);
    if (!admit(layout.kind, options_.max_total_bytes > 0 ? list_->cost(layout) : 0)) return;
    if (!list_->push(run)) return count_loss(layout.kind, kNoMemoryForRun);
    unwanted = list_->trim(room_);
    leftovers = list_->take_leftovers(kLeftoversPerRun);
  }
  unwanted.free();
  leftovers.free();
}

void Capture::lose(RunKind kind, const char* why) noexcept {
  const std::lock_guard lock(mutex_);
  if (admit(kind, 0)) count_loss(kind, why);
}

void Capture::count_loss(RunKind kind, const char* why) {
  list_->count_dropped(kind == RunKind::kInference);
  loss_ = why;
}

void Capture::close() {
  {
    const std::lock_guard lock(mutex_);
    full_ = true;
  }
  clear();
}

void Capture::clear() {
  auto other = std::make_shared<RunList>();  // Before the lock, so that it is freed after it.
  const std::lock_guard lock(mutex_);
  list_.swap(other);
}

const char* Capture::read_status(profiler::Status& status) {
  check_recording();
  const std::lock_guard lock(mutex_);
  status.enabled = recording_capture == number_;
  status.ended_by = ended_by_;
  status.capture_number = number_;
  status.runs_kept = list_->inferences();
  status.runs_dropped = list_->dropped();
  status.runs_recorded = runs_recorded_;
  status.loads_kept = list_->loads();
  status.bytes = list_->bytes();
  return loss_;
}

std::vector<uint8_t> Capture::serialize() {
  const std::lock_guard reading(reader_mutex_);
  std::unique_lock lock(mutex_);
  const std::shared_ptr<RunList> list = list_;
  const RunSpan runs = list->pin();
  const int64_t dropped = list->dropped();
  lock.unlock();

  const ScopeExit unpin([&] {
    lock.lock();
    const RunSpan unwanted = list->unpin();
    lock.unlock();
    unwanted.free();
  });
  return encode(*list, runs, dropped);
}

profiler::Taken Capture::take() {
  auto list = std::make_shared<RunList>();
  {
    const std::lock_guard lock(mutex_);
    // With no run to carry them, the drops stay for the next result.
    if (list_->runs().size == 0) return {};
    list_.swap(list);
  }
  try {
    return {encode(*list, list->runs(), list->dropped()), list->inferences()};
  } catch (const std::bad_alloc&) {
    const std::lock_guard lock(mutex_);
    list_->count_dropped(list->inferences() + list->dropped());
    loss_ = kNoMemoryForRun;
    throw;
  }
}

std::vector<uint8_t> Capture::encode(const RunList& list, RunSpan runs, int64_t dropped) const {
  if (runs.size == 0) return {};
  return write_etdump(runs, write_trailer(settings_json_, list.id(), dropped, runs));
}

}  // namespace etprof::internal
