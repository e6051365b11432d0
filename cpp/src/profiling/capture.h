// One enable() and what it has recorded. Thread-safe. Its lock is held only for steps that do not
// grow with the capture, since inference waits on it.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "etprof/profiler.h"
#include "profiling/run_list.h"

namespace etprof::internal {

// The number of the capture that is recording, or 0: the switch that every inference reads.
extern std::atomic<int64_t> recording_capture;

class Capture {
 public:
  Capture(int64_t number, profiler::Options options);

  int64_t number() const { return number_; }
  const profiler::Options& options() const { return options_; }
  bool wants(const Origin& origin) const;

  // Ends the recording if its duration is over, and says whether it still records.
  bool check_recording();

  void add(Run::Ptr run) noexcept;
  // Counts a run that could not be stored. `why` is a literal.
  void lose(RunKind kind, const char* why) noexcept;

  // Frees the runs of a capture that was replaced, and refuses those that are still to arrive.
  void close();

  void clear();
  // Fills all but `last_error`, and gives why a run was last lost, or null.
  const char* read_status(profiler::Status& status);
  std::vector<uint8_t> serialize();
  profiler::Taken take();

 private:
  bool admit(RunKind kind, int64_t bytes);
  void count_loss(RunKind kind, const char* why);
  void end(profiler::Limit limit);
  std::vector<uint8_t> encode(const RunList& list, RunSpan runs, int64_t dropped) const;

  const int64_t number_;
  const profiler::Options options_;
  const int64_t started_ns_;
  // The keys of the trailer that never change, and what they leave of max_bytes.
  const std::string settings_json_;
  const int64_t room_;

  // Held by the one reader that has runs pinned. Inference never takes it.
  std::mutex reader_mutex_;
  std::mutex mutex_;
  // Replaced when the capture is emptied; a reader keeps the old one alive.
  std::shared_ptr<RunList> list_;
  int64_t runs_recorded_ = 0;
  int64_t bytes_recorded_ = 0;
  profiler::Limit ended_by_ = profiler::Limit::kNone;
  bool full_ = false;
  const char* loss_ = nullptr;
};

// The capture of the last enable(), or null.
std::shared_ptr<Capture> current_capture();

inline constexpr char kRunTooLarge[] =
    "A run was dropped because it alone is larger than the capture's size limit. Raise the limit, "
    "or record whole runs only.";
inline constexpr char kNoMemoryForRun[] = "Runs were dropped because memory ran out.";

}  // namespace etprof::internal
