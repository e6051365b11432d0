// Arithmetic on shapes that is safe for numbers from a file or a caller.
#pragma once

#include <optional>

#include "etprof/value.h"

namespace etprof::internal {

// Nothing for an unknown dtype, a rank above kMaxRank, a negative size or an overflow.
std::optional<size_t> byte_count(DType dtype, const int64_t* shape, size_t rank);

// `rank` is at most kMaxRank.
bool is_permutation(const uint8_t* dim_order, size_t rank);

// `dim_order`, or null if it is 0, 1, 2...
const uint8_t* unless_row_major(const uint8_t* dim_order, size_t rank);

}  // namespace etprof::internal
