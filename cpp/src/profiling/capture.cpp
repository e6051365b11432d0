#include "profiling/capture.h"

#include <algorithm>

#include "base/scope_exit.h"
#include "base/text.h"
#include "etprof/runtime.h"
#include "profiling/trace_file.h"
#include "profiling/trailer.h"

namespace etprof::internal {
namespace {

// The FlatBuffer's headers, and the trailer's id and totals.
constexpr int64_t kFileOverhead = 320;

trailer::Capture settings_of(const profiler::Options& options) {
  static const std::string& process_id = *new std::string(random_id());
  trailer::Capture settings;
  settings.process_id = options.process_id.empty() ? process_id : options.process_id;
  settings.recording_id = random_id();
  settings.wall_clock_ns = wall_clock_ns() - timeline_ns();
  if (options.device_clocks) {
    settings.monotonic_ns = at_timeline_zero(monotonic_ns);
    settings.boottime_ns = at_timeline_zero(uptime_ns);
  }
  settings.reports_deaths = !options.journal_path.empty();
  settings.level = options.level == profiler::Level::kRuns ? "runs" : "operators";
  settings.sample_rate = options.sample_rate;
  settings.slower_than_ns = options.slower_than_ns;
  const auto set_label = [&](const std::string& key, const std::string& value) {
    settings.labels[key] = value;
    if (value.empty()) settings.labels.erase(key);
  };
  set_label("library_version", library_version());
  set_label("executorch_version", executorch_version());
  for (const auto& [key, value] : options.labels) set_label(valid_utf8(key), value);
  return settings;
}

}  // namespace

using profiler::Limit;

std::atomic<int64_t> recording_capture;

Capture::Capture(int64_t number, profiler::Options options)
    : number_(number),
      options_(std::move(options)),
      started_ns_(uptime_ns()),
      settings_(settings_of(options_)),
      room_(options_.max_bytes - kFileOverhead -
            static_cast<int64_t>(write_trailer(settings_, {}).size())),
      journal_(options_.journal_path.empty() ? nullptr
                                             : std::make_unique<Journal>(options_.journal_path)),
      contents_(std::make_shared<Contents>(room_)),
      clock_shift_(settings_.wall_clock_ns) {}

bool Capture::wants(const Origin& origin) const {
  const auto names_it = [&](const std::string& model) {
    return model == origin.model || model == origin.fingerprint;
  };
  return options_.models.empty() ||
         std::any_of(options_.models.begin(), options_.models.end(), names_it);
}

ModelQuota* Capture::quota_of(const Origin& origin) {
  if (!options_.model_quotas) return nullptr;
  const std::lock_guard lock(mutex_);
  return &quotas_.of(origin.fingerprint);
}

void Capture::allow_runs(const profiler::RunsByModel& runs, int64_t runs_of_others) {
  const std::lock_guard lock(mutex_);
  quotas_.allow(runs, runs_of_others);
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
bool Capture::admit(RunKind kind, int64_t bytes, ModelQuota* quota) {
  if (full_ || (quota && quota->left <= 0)) return false;
  if (options_.max_total_bytes > 0 && bytes > options_.max_total_bytes - bytes_recorded_) {
    full_ = true;
    end(Limit::kMaxTotalBytes);
    return false;
  }
  bytes_recorded_ += bytes;
  if (kind == RunKind::kLoad) return true;
  if (quota) {
    --quota->left;
    ++quota->recorded;
    quota->was_timed = true;
  }
  if (journal_) journal_->count_recorded_run();
  if (++runs_recorded_ == options_.max_runs) {
    full_ = true;
    end(Limit::kMaxRuns);
  }
  return true;
}

void Capture::count(RunSource& source, const Outcome& outcome) noexcept {
  DroppedRuns to_free;
  {
    const std::lock_guard lock(mutex_);
    if (full_) return;
    if (source.quota) source.quota->was_timed = true;
    contents_->count(source, outcome);
    to_free = contents_->trim();
  }
  to_free.free();
}

Run::Ptr Capture::add(RunSource& source, RunKind kind, const Outcome& outcome, Run::Ptr run,
                      const char* loss) noexcept {
  if (run && run->layout->shared_bytes + run->layout->run_bytes > room_) {
    run.reset();
    loss = kRunTooLarge;
  }
  DroppedRuns to_free;
  {
    const std::lock_guard lock(mutex_);
    const bool costs = run && options_.max_total_bytes > 0;
    if (!admit(kind, costs ? contents_->queues().cost(*run->layout) : 0, source.quota)) {
      return nullptr;
    }
    if (run) run->facts.clock_shift_ms = clock_shift_.ms_at(run->facts.end.ns);
    if (kind == RunKind::kInference) {
      ContextEntry* context = contents_->count(source, outcome);
      if (run) loss = contents_->keep_inference(context, outcome, run);
      if (loss) contents_->count_dropped(context);
    } else if (run) {
      loss = contents_->keep_load(source, run);
    }
    if (loss) loss_ = loss;
    to_free = contents_->trim();
  }
  Run::Ptr dropped = to_free.take();
  to_free.free();
  return dropped;
}

void Capture::close() {
  {
    const std::lock_guard lock(mutex_);
    full_ = true;
  }
  clear();
}

void Capture::clear() {
  auto other = std::make_shared<Contents>(room_);  // Before the lock, to be freed after it.
  const std::lock_guard lock(mutex_);
  contents_.swap(other);
  quotas_.take_counts();
}

const char* Capture::read_status(profiler::Status& status) {
  check_recording();
  const std::lock_guard lock(mutex_);
  status.enabled = recording_capture == number_;
  status.ended_by = ended_by_;
  status.capture_number = number_;
  status.runs_kept = contents_->inferences();
  status.runs_dropped = contents_->dropped();
  status.runs_recorded = runs_recorded_;
  status.loads_kept = contents_->loads();
  status.bytes = contents_->bytes();
  return loss_;
}

std::vector<uint8_t> Capture::serialize() {
  const std::lock_guard reading(reader_mutex_);
  std::unique_lock lock(mutex_);
  if (contents_->bytes() == 0) return {};
  Snapshot snapshot = contents_->snapshot();
  const std::shared_ptr<Contents> contents = contents_;
  contents->queues().pin();
  lock.unlock();

  const ScopeExit unpin([&] {
    lock.lock();
    DroppedRuns to_free = contents->queues().unpin();
    lock.unlock();
    to_free.free();
  });
  return encode_trace(settings_, std::move(snapshot));
}

std::shared_ptr<const Contents> Capture::detach(profiler::RunsByModel& runs_by_model) {
  auto other = std::make_shared<Contents>(room_);
  const std::lock_guard lock(mutex_);
  if (!contents_->has_timed()) return nullptr;
  runs_by_model = quotas_.take_counts();
  contents_.swap(other);
  return other;
}

}  // namespace etprof::internal
