// What a capture has gathered since it was last emptied: its methods, their contexts with the
// counts of every run that was timed, and the runs that it keeps. Not thread-safe: the capture's
// lock guards it, until it is detached and no longer changes.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "profiling/context.h"
#include "profiling/model_quotas.h"
#include "profiling/run_queues.h"

namespace etprof::internal {

// An entry of the trailer's `methods`.
using Origin = trailer::Method;

struct ContextEntry {
  int32_t index = 0;
  int32_t method = 0;
  const Circumstances* circumstances = nullptr;
  RunCounts counts;
  RunQueue usual;
  // First runs and failed runs.
  RunQueue unusual;
};

struct MethodEntry {
  // -1 for the one that stands for all methods past the limit.
  int32_t index = -1;
  Origin origin;
  std::map<Circumstances, ContextEntry> contexts;
};

// Describes a loaded method's next run, and caches the entries that its last run was counted in.
struct RunSource {
  void circumstances_changed() {
    context = nullptr;
    description = 0;
  }

  Origin origin;
  Circumstances circumstances;
  // Null unless the capture has a quota for each model.
  ModelQuota* quota = nullptr;
  // The journal's number for this origin with these circumstances, and its last slot; or 0.
  int64_t description = 0;
  int32_t journal_slot = 0;
  // The pointers hold for the contents of this number.
  int64_t contents_number = 0;
  MethodEntry* method = nullptr;
  ContextEntry* context = nullptr;
};

// All that a file needs. What it points to does not change, and lives as long as the contents.
struct Snapshot {
  struct Context {
    const ContextEntry* entry;
    RunCounts counts;
    RunSpan usual;
    RunSpan unusual;
  };

  const std::string* id;
  int64_t dropped;
  int64_t uncounted;
  std::vector<const Origin*> methods;
  std::vector<Context> contexts;
  RunSpan loads;
};

class Contents {
 public:
  // `room` bounds the counts and the runs together.
  explicit Contents(int64_t room);

  RunQueues& queues() { return queues_; }
  int64_t bytes() const { return queues_.bytes(); }
  int64_t inferences() const { return queues_.inferences(); }
  int64_t loads() const { return static_cast<int64_t>(loads_.runs.size); }
  int64_t dropped() const { return queues_.dropped() + never_held_; }
  bool has_timed() const { return !contexts_.empty() || uncounted_ > 0; }

  // Counts an inference. Gives null if there was no room or no memory for that.
  ContextEntry* count(RunSource& source, const Outcome& outcome) noexcept;
  // Of an inference that count() has seen.
  void count_dropped(ContextEntry* context);
  // These take `run` and give null, or give why they could not.
  const char* keep_inference(ContextEntry* context, const Outcome& outcome, Run::Ptr& run) noexcept;
  const char* keep_load(RunSource& source, Run::Ptr& run) noexcept;
  DroppedRuns trim() { return queues_.trim(free_); }

  // Takes time in proportion to the contexts, not to the runs.
  Snapshot snapshot() const;

 private:
  MethodEntry& method_of(RunSource& source);
  MethodEntry& find_or_add_method(const Origin& origin);
  ContextEntry* find_or_add_context(MethodEntry& method, const Circumstances& circumstances);
  ContextEntry* context_if(bool may_add, MethodEntry& method, const Circumstances& circumstances);
  const char* enqueue(RunQueue& queue, Run::Ptr& run) noexcept;

  const int64_t number_;
  // The trailer's capture_id.
  const std::string id_;
  const int64_t room_;
  const size_t most_contexts_;
  // What the methods and the contexts leave of the room, for runs.
  int64_t free_;
  int64_t uncounted_ = 0;
  int64_t never_held_ = 0;
  std::vector<std::unique_ptr<MethodEntry>> methods_;
  MethodEntry unlisted_;
  std::vector<const ContextEntry*> contexts_;
  RunQueue loads_;
  // Last, so that it is destroyed before the queues.
  RunQueues queues_;
};

// 32 hex digits.
std::string random_id();

inline constexpr char kRunTooLarge[] =
    "A run was dropped because it alone is larger than the capture's size limit. Raise the limit, "
    "or record whole runs only.";
inline constexpr char kNoMemoryForRun[] = "Runs were dropped because memory ran out.";
inline constexpr char kNoRoomForMethod[] =
    "Runs were dropped because the capture has no room for another method. Raise its size limit, "
    "or empty it more often.";

}  // namespace etprof::internal
