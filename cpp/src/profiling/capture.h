// One enable() and what it has recorded. Thread-safe. Its lock is held only for steps that do not
// grow with the runs held, since inference waits on it.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "etprof/profiler.h"
#include "profiling/contents.h"
#include "profiling/journal.h"

namespace etprof::internal {

// The number of the capture that is recording, or 0: the switch that every inference reads.
extern std::atomic<int64_t> recording_capture;

class Capture {
 public:
  Capture(int64_t number, profiler::Options options);

  int64_t number() const { return number_; }
  const profiler::Options& options() const { return options_; }
  const trailer::Capture& settings() const { return settings_; }
  bool wants(const Origin& origin) const;
  // Null if the options name none.
  Journal* journal() const { return journal_.get(); }

  // Null unless the options ask for model quotas. Throws std::bad_alloc.
  ModelQuota* quota_of(const Origin& origin);
  void allow_runs(const profiler::RunsByModel& runs, int64_t runs_of_others);

  // Ends the recording if its duration is over, and says whether it still records.
  bool check_recording();

  // Counts an inference that is too fast to keep.
  void count(RunSource& source, const Outcome& outcome) noexcept;
  // Counts a run and keeps it. With no `run`, `loss` is a literal that says why it was lost.
  // Gives a run that was dropped to make room, or null.
  Run::Ptr add(RunSource& source, RunKind kind, const Outcome& outcome, Run::Ptr run,
               const char* loss) noexcept;

  // Frees the runs of a capture that was replaced, and refuses those that are still to arrive.
  void close();

  void clear();
  // Fills all but `last_error`, and gives why a run was last lost, or null.
  const char* read_status(profiler::Status& status);
  std::vector<uint8_t> serialize();
  // Empties the capture and gives what it held, or null if no inference was timed.
  std::shared_ptr<const Contents> detach(profiler::RunsByModel& runs_by_model);

 private:
  bool admit(RunKind kind, int64_t bytes, ModelQuota* quota);
  void end(profiler::Limit limit);

  const int64_t number_;
  const profiler::Options options_;
  const int64_t started_ns_;
  // The keys of the trailer that never change, and what they leave of max_bytes.
  const trailer::Capture settings_;
  const int64_t room_;
  const std::unique_ptr<Journal> journal_;

  // Held by the one reader that has runs pinned. Inference never takes it.
  std::mutex reader_mutex_;
  std::mutex mutex_;
  // Replaced when the capture is emptied; a reader keeps the old one alive.
  std::shared_ptr<Contents> contents_;
  ClockShift clock_shift_;
  ModelQuotas quotas_;
  int64_t runs_recorded_ = 0;
  int64_t bytes_recorded_ = 0;
  profiler::Limit ended_by_ = profiler::Limit::kNone;
  bool full_ = false;
  const char* loss_ = nullptr;
};

// The capture of the last enable(), or null.
std::shared_ptr<Capture> current_capture();

}  // namespace etprof::internal
