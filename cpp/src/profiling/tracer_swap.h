#pragma once

#include <executorch/runtime/executor/method.h>

namespace etprof::internal {

// Gives `method` another tracer, or none. Only between runs, or starts and ends would not pair.
void set_tracer(executorch::runtime::Method& method, executorch::runtime::EventTracer* tracer);

}  // namespace etprof::internal
