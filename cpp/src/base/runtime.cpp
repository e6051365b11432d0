#include "etprof/runtime.h"

#include <executorch/runtime/backend/interface.h>
#include <executorch/runtime/kernel/operator_registry.h>

// An install prefix states its version here, and the wheel in its CMake package.
#if __has_include(<executorch/runtime/core/version.h>)
#include <executorch/runtime/core/version.h>
#else
#define ET_VERSION ETPROF_EXECUTORCH_VERSION
#endif

#include <set>

#include "base/log.h"
#include "base/text.h"

namespace etprof {

const char* library_version() { return ETPROF_VERSION; }
const char* executorch_version() { return ET_VERSION; }

std::vector<std::string> registered_operators() {
  internal::start_executorch();
  std::set<std::string> names;
  for (const auto& kernel : executorch::runtime::get_registered_kernels()) {
    names.insert(internal::valid_utf8(kernel.name_));
  }
  return {names.begin(), names.end()};
}

std::vector<std::string> registered_backends() {
  internal::start_executorch();
  std::set<std::string> names;
  for (size_t i = 0; i < executorch::runtime::get_num_registered_backends(); ++i) {
    const auto name = executorch::runtime::get_backend_name(i);
    if (name.ok()) names.insert(internal::valid_utf8(*name));
  }
  return {names.begin(), names.end()};
}

}  // namespace etprof
