// One of a program's methods, ready to run. The model's lock guards all of it.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "base/log.h"
#include "model/loaded_program.h"
#include "model/method_memory.h"
#include "profiling/method_profile.h"

namespace etprof::internal {

class LoadedMethod {
 public:
  // `program` and `info` outlive this. Throws Error, like all below.
  LoadedMethod(LoadedProgram& program, const MethodInfo& info);

  const MethodInfo& info() const { return info_; }

  void check_input_count(size_t count);
  void set_input(size_t index, const Value& value);
  void run();
  Value output(size_t index);

  // The value that a scalar input had at export, which is the only one that it accepts.
  Value traced_input(size_t index);

 private:
  et::Error load(const et::MethodMeta& meta);
  et::Error back_unplanned_tensors(const et::MethodMeta& meta);
  et::EValue& input_slot(size_t index);
  bool set_tensor(size_t index, const TensorView& tensor);
  bool set_scalar(size_t index, const Value& value);
  [[noreturn]] void refuse(const std::string& problem, InputMismatch mismatch);
  [[noreturn]] void explain_failed_run(et::Error error, const LogMark& mark) const;

  LoadedProgram& program_;
  const MethodInfo& info_;
  // Before the method, to outlive it: a backend may keep the tracer that it saw at load.
  MethodProfile profile_;
  MethodMemory memory_;
  std::optional<et::Method> method_;
  // ExecuTorch's sizes are 32 bits wide; these are the copies that outputs point to.
  std::vector<std::array<int64_t, kMaxRank>> output_shapes_;
};

}  // namespace etprof::internal
