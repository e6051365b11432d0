#pragma once

#include <executorch/runtime/backend/backend_options_map.h>

#include <map>
#include <string>
#include <vector>

#include "etprof/model.h"

namespace etprof::internal {

// Owns the options that ExecuTorch's map only points to.
class BackendOptions {
 public:
  // Throws kInvalidArgument for what ExecuTorch cannot hold.
  explicit BackendOptions(const std::vector<BackendOption>& options);
  BackendOptions(const BackendOptions&) = delete;
  BackendOptions& operator=(const BackendOptions&) = delete;

  const executorch::runtime::LoadBackendOptionsMap& map() const { return map_; }

 private:
  std::map<std::string, std::vector<executorch::runtime::BackendOption>> by_backend_;
  executorch::runtime::LoadBackendOptionsMap map_;
};

}  // namespace etprof::internal
