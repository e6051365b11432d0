// The circumstances of a run, and the counts of the runs that share them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "trailer_keys.h"

namespace etprof::internal {

// An index into the trailer's choices, or -1 if unknown.
struct PhoneState {
  int8_t thermal_status = -1;
  int8_t battery_saver = -1;
};

PhoneState phone_state();

// What a thread last gave to set_tag() and set_position(). It needs no destructor, so a thread may
// run a model while it exits.
struct CallerMarks {
  std::string_view tag() const { return {tag_bytes, tag_size}; }

  int64_t position = -1;
  size_t tag_size = 0;
  char tag_bytes[trailer::kMaxTagBytes] = {};
};

CallerMarks& caller_marks();

struct Circumstances {
  static constexpr int32_t kNoTensor = -1;

  bool operator<(const Circumstances& other) const { return key() < other.key(); }
  std::tuple<const std::vector<int32_t>&, const std::string&, int8_t, int8_t, bool> key() const {
    return {shapes, tag, state.thermal_status, state.battery_saver, overflow};
  }

  std::string tag;
  // Empty if not recorded. Else the number of inputs, then for each kNoTensor, or its rank and
  // sizes.
  std::vector<int32_t> shapes;
  PhoneState state;
  bool overflow = false;
};

// How one inference went.
struct Outcome {
  int64_t ns;
  bool first;
  bool failed;
};

class RunCounts {
 public:
  // In memory, where a vector may have twice the room it needs, and in a file.
  static constexpr int64_t kBytesPerBucket = 16;

  // Takes what it grows by from `room`. Counts nothing, and says so, if that or memory runs out.
  bool count(const Outcome& outcome, int64_t& room) noexcept;
  void describe(trailer::Context& context) const;

  int64_t dropped = 0;

 private:
  // Sorted. Each is a bucket in the high bits and its count in the low ones.
  std::vector<uint64_t> cells_;
  // The cell of the last run, from which that of the next is guessed.
  size_t last_ = 0;
  int64_t total_ns_ = 0;
  int64_t min_ns_ = INT64_MAX;
  int64_t max_ns_ = 0;
  int64_t first_runs_ = 0;
  int64_t first_total_ns_ = 0;
  int64_t failed_ = 0;
};

trailer::Context describe_context(int32_t method, const Circumstances& circumstances,
                                  const RunCounts& counts);

}  // namespace etprof::internal
