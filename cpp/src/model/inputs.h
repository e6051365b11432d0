// Whether a value may be given to a method, and how to say why not.
#pragma once

#include <string>

#include "etprof/metadata.h"

namespace etprof::internal {

// ExecuTorch compares only a dynamic input's element count, and aborts on an impossible tensor.
bool fits(const TensorView& tensor, const ValueInfo& wanted);

// Such as "a float32 tensor of shape [2, 2]" or "the int 3".
std::string describe(const ValueInfo& info);
std::string describe(const Value& value);

}  // namespace etprof::internal
