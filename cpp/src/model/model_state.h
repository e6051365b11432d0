#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "model/loaded_method.h"

namespace etprof::internal {

struct ModelState {
  // What destroy() frees.
  struct Loaded {
    Loaded(const Source& source, const LoadOptions& options)
        : program(source, options), methods(program.methods().size()) {}

    LoadedProgram program;
    // Null until first used. Never unloaded: that would lose a method's state, and leaks.
    std::vector<std::unique_ptr<LoadedMethod>> methods;
  };

  // The caller holds `mutex`.
  LoadedMethod& method(size_t index) {
    if (loaded && index < methods.size() && loaded->methods[index]) return *loaded->methods[index];
    return load_method(index);
  }
  LoadedMethod& load_method(size_t index);

  // Constant after the load.
  std::string name;
  std::vector<MethodInfo> methods;
  std::vector<DataFileInfo> data_files;
  int32_t threads = 0;

  std::mutex mutex;
  std::unique_ptr<Loaded> loaded;
};

}  // namespace etprof::internal
