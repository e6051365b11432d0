// The process-wide profiling switch and its capture. Any thread may call anything at any time.
//
// A run is recorded whole or not at all, and belongs to the capture that was current when it
// started: one that is in progress during disable() still arrives.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "etprof/error.h"

namespace etprof::internal {
class Capture;
class Contents;
}  // namespace etprof::internal

namespace etprof::profiler {

enum class Level : int32_t { kRuns = 0, kOperators = 1 };

inline constexpr int64_t kDefaultMaxBytes = int64_t{16} << 20;
inline constexpr int64_t kLargestMaxBytes = int64_t{1} << 30;

struct Options {
  Level level = Level::kOperators;
  // The chance, from 0 to 1, that a run or load is recorded.
  double sample_rate = 1;
  // Recording ends once this many inferences were recorded; 0 is no limit.
  int64_t max_runs = 0;
  // Recording ends before the runs recorded, held or not, add up to more; 0 is no limit.
  int64_t max_total_bytes = 0;
  // Bounds the memory held and the trace's size, by dropping the oldest of the commonest runs.
  int64_t max_bytes = kDefaultMaxBytes;
  // Recording ends this long after enable(), time asleep included; 0 is no limit.
  int64_t duration_ns = 0;
  // Runs and loads that take no longer are not kept, and count towards no limit; 0 keeps all.
  int64_t slower_than_ns = 0;
  // Whether the shapes of inputs, and positions, are recorded.
  bool shapes = true;
  // File names without folders, or fingerprints, of the models to record; empty records all.
  std::vector<std::string> models;
  // For the trailer. `library_version` and `executorch_version` are added unless given.
  std::vector<std::pair<std::string, std::string>> labels;
  // The trailer's `process_id`; empty makes one up for the process.
  std::string process_id;
  // Whether the trace gives the clocks that count from the device's boot.
  bool device_clocks = true;
  // A journal (schemas/trailer.yaml) in which to note each run's start and end; empty for none.
  std::string journal_path;
  // Whether each model records only the runs that allow_runs() gives it, which is none at first.
  bool model_quotas = false;
};

// Pairs of a model's fingerprint and a number of runs.
using RunsByModel = std::vector<std::pair<std::string, int64_t>>;

enum class Limit : int32_t { kNone = 0, kMaxRuns = 1, kDuration = 2, kMaxTotalBytes = 3 };

struct Status {
  bool enabled = false;
  // The limit that ended the recording, if one did.
  Limit ended_by = Limit::kNone;
  // Counts the calls of enable() that succeeded, so it tells whose capture this is.
  int64_t capture_number = 0;
  // Inferences held now, and lost to max_bytes, since the last enable(), clear() or detach().
  int64_t runs_kept = 0;
  int64_t runs_dropped = 0;
  // Inferences since enable(): kept, dropped, cleared and detached. This is what max_runs limits.
  int64_t runs_recorded = 0;
  int64_t loads_kept = 0;
  // The runs held now, as counted against max_bytes.
  int64_t bytes = 0;
  // Why the last enable() or write() failed or a run was lost. A successful enable() resets it.
  std::string last_error;
};

// Whether the ExecuTorch that is linked was built with its event tracer.
bool can_trace();

// Starts a new, empty capture, also when one is running. Throws kInvalidArgument for an option out
// of range and kNotSupported unless can_trace(); the capture is then left as it was.
void enable(const Options& options = {});

// Says how many runs of each model the capture may record, counting those since it was last
// emptied. A model that has used its runs is not timed, until a later call gives it more.
void allow_runs(const RunsByModel& runs, int64_t runs_of_others);

// Stops recording. The capture stays readable until the next enable() or clear().
void disable();

// False too once a limit has ended the recording.
bool is_enabled();

// Empties the capture and frees its memory; leaves the switch as it is.
void clear();

Status status();

// Marks the calling thread's later runs, in this capture and in later ones. Empty removes the tag.
// One that is longer than 128 bytes is cut.
void set_tag(std::string_view tag) noexcept;

// Says how many tokens a language model was given before the calling thread's later runs. A
// negative number is unknown.
void set_position(int64_t position) noexcept;

// Calls `run` with this tag and position in place of the calling thread's own.
void with_tag(std::string_view tag, int64_t position, const std::function<void()>& run);

// For the later runs of all threads: Android's thermal status, and 0 or 1. -1 is unknown.
void set_phone_state(int32_t thermal_status, int32_t battery_saver) noexcept;

// The capture so far as a trace file (docs/trace-format.md), or no bytes if it holds no run.
// The same capture always gives the same bytes. Inference does not wait for this.
std::vector<uint8_t> serialize();

// Writes serialize() to `path` atomically, creating folders. Throws kAccessFailed with the path
// and the cause, or kInvalidState if the capture holds no run. The capture is kept either way.
void write(const std::string& path);

// What a capture held. It outlives that capture, and never changes.
class Batch {
 public:
  // Inferences, as Status counts them.
  int64_t runs() const;
  int64_t dropped() const;
  // With model quotas: the runs recorded, kept or dropped, of each model that was timed.
  const RunsByModel& runs_by_model() const { return runs_by_model_; }

  // A trace file with at most `max_runs` inferences, the rarest first; it counts the others as
  // dropped. With no run at all it is still a trace, of counts.
  std::vector<uint8_t> encode(int64_t max_runs = INT64_MAX) const;

 private:
  friend std::optional<Batch> detach();
  Batch(std::shared_ptr<const internal::Capture> capture,
        std::shared_ptr<const internal::Contents> contents, RunsByModel runs_by_model)
      : capture_(std::move(capture)),
        contents_(std::move(contents)),
        runs_by_model_(std::move(runs_by_model)) {}

  std::shared_ptr<const internal::Capture> capture_;
  std::shared_ptr<const internal::Contents> contents_;
  RunsByModel runs_by_model_;
};

// Empties the capture into a batch while recording goes on: each run is counted in exactly one
// batch, and each has its own capture_id. Gives nothing, and moves nothing, if no inference was
// timed.
std::optional<Batch> detach();

}  // namespace etprof::profiler
