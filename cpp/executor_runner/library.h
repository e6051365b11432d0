// A user's own kernels or backend, in a shared library.
#pragma once

#include <string>

namespace etprof::runner {

// Loads it for good, which lets it register with ExecuTorch. Throws with the loader's reason.
void load_library(const std::string& path);

}  // namespace etprof::runner
