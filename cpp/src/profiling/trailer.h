// What follows the FlatBuffer in a trace file. docs/trace-format.md defines it.
#pragma once

#include <cstdint>
#include <string>

#include "etprof/profiler.h"
#include "profiling/run.h"

namespace etprof::internal {

// The members of the trailer's object that are known at enable(), without braces.
std::string settings_json(const profiler::Options& options, int64_t wall_clock_ns);

std::string write_trailer(const std::string& settings, const std::string& capture_id,
                          int64_t dropped_runs, RunSpan runs);

}  // namespace etprof::internal
