// The bytes that the runner gives a method.
#pragma once

#include <string>
#include <vector>

#include "etprof/model.h"

namespace etprof::runner {

class InputData {
 public:
  // With no `files`, tensors are ones. With no `shapes`, they have their largest. Throws Error for
  // files or shapes that do not fit the method.
  InputData(const MethodInfo& method, const std::vector<std::string>& files,
            const std::vector<std::vector<int64_t>>& shapes = {});

  TensorView tensor(size_t index) const;

  // Scalars get the values that they were exported with.
  void give_to(Call& call) const;

 private:
  // The method's inputs, with the shapes that they are to have.
  std::vector<ValueInfo> inputs_;
  // For each input, in row-major order; empty for a scalar.
  std::vector<std::string> bytes_;
};

}  // namespace etprof::runner
