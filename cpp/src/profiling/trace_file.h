// From what a capture holds to the bytes of a file.
#pragma once

#include <cstdint>
#include <vector>

#include "profiling/contents.h"

namespace etprof::internal {

// `settings` has the trailer's keys that were known at enable(). Inferences past `max_runs` are
// written as dropped.
std::vector<uint8_t> encode_trace(const trailer::Capture& settings, Snapshot snapshot,
                                  int64_t max_runs = INT64_MAX);

}  // namespace etprof::internal
