// What follows the FlatBuffer in a trace file. schemas/trailer.yaml defines it.
#pragma once

#include <string>
#include <vector>

#include "profiling/run.h"
#include "trailer_keys.h"

namespace etprof::internal {

std::string write_trailer(const trailer::Capture& capture, const std::vector<const Run*>& runs);

}  // namespace etprof::internal
