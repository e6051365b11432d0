#include "library.h"

#include <dlfcn.h>

#include <stdexcept>

#include "base/log.h"

namespace etprof::runner {

void load_library(const std::string& path) {
  internal::start_executorch();  // so that a clash of two kernels is told before the abort
  // Without a slash, the loader would search its own folders and not the working one.
  const std::string file = path.find('/') == std::string::npos ? "./" + path : path;
  if (!dlopen(file.c_str(), RTLD_NOW | RTLD_GLOBAL)) {
    throw std::runtime_error("Cannot load the library " + path + ": " + dlerror());
  }
}

}  // namespace etprof::runner
