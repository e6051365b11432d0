// What a model's file says about its methods.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "etprof/value.h"

namespace etprof {

// One input or output. All but `kind` is set only for a tensor.
struct ValueInfo {
  ValueKind kind = ValueKind::kNone;
  DType dtype = DType::kFloat;
  // If `dynamic`, the upper bound of each dimension.
  std::vector<int64_t> shape;
  std::vector<uint8_t> dim_order;
  bool dynamic = false;
  // At the full `shape`.
  size_t nbytes = 0;
};

struct MethodInfo {
  // Valid UTF-8, like the names of the backends.
  std::string name;
  // Distinct, in order of first use.
  std::vector<std::string> backends;
  std::vector<ValueInfo> inputs;
  std::vector<ValueInfo> outputs;
};

}  // namespace etprof
