// Turns runs into ExecuTorch's ETDump FlatBuffer (schemas/).
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "profiling/run.h"

namespace etprof::internal {

// An entry in the run's vector, an Event and a ProfileEvent.
inline constexpr size_t kEventBytes = 4 + 8 + 32;

// Names and metadata are shared, and not counted here.
inline size_t file_bytes(const EventShape& event) {
  return kEventBytes + (event.metadata_size > 0 ? 8 : 0);
}

// The size-prefixed FlatBuffer, then `trailer`.
std::vector<uint8_t> write_etdump(const std::vector<const Run*>& runs, std::string_view trailer);

}  // namespace etprof::internal
