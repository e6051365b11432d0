// Everything that a model's methods share, from its files to its place in the thread pool.
#pragma once

#include <executorch/runtime/executor/program.h>

#include <memory>
#include <string>
#include <vector>

#include "model/backend_options.h"
#include "model/data_files.h"
#include "model/shared_state.h"
#include "model/source_loader.h"
#include "model/thread_pool.h"

namespace etprof::internal {

class LoadedProgram {
 public:
  // Checks the files and loads no method. Throws Error.
  LoadedProgram(const Source& source, const LoadOptions& options);

  const std::string& name() const { return loader_->name(); }
  const std::string& fingerprint() const { return fingerprint_; }
  const std::vector<MethodInfo>& methods() const { return index_.methods; }
  const SharedState& state() const { return state_; }
  const std::vector<DataFileInfo>& data_files() const { return data_.infos(); }
  int32_t threads() const { return pool_.threads(); }

  et::Result<et::MethodMeta> method_meta(const MethodInfo& method) const;
  et::Result<et::Method> load_method(const MethodInfo& method, et::MemoryManager& memory,
                                     et::EventTracer* tracer);

  // Throws the Error for a load_method() that has just failed, with its likely cause.
  [[noreturn]] void explain_failed_load(const MethodInfo& method, et::Error error,
                                        const std::string& reason) const;

 private:
  std::string likely_cause(const MethodInfo& method, et::Error error,
                           const std::string& reason) const;
  bool program_holds(const char* key) const;

  BackendOptions backend_options_;
  std::unique_ptr<SourceLoader> loader_;
  ProgramIndex index_;
  et::Program program_;
  std::string fingerprint_;
  DataFiles data_;
  SharedState state_;
  PoolLease pool_;
};

}  // namespace etprof::internal
