// One test case of a bundled program (.bpte): its inputs, and the outputs that it expects.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "etprof/model.h"
#include "model/flat_reader.h"
#include "model/source_loader.h"

namespace etprof::runner {

class BundledCase {
 public:
  // Null if the file is no bundled program, or has no case for the method. Throws Error if it is
  // damaged, or has fewer cases.
  static std::unique_ptr<BundledCase> read(const std::string& path, const std::string& method,
                                           size_t index);

  void give_to(Call& call) const;
  size_t input_count() const { return inputs_.size(); }

  // After the run: a sentence on the first output that is wrong, or "".
  std::string difference(const Call& call, double rtol, double atol) const;

 private:
  explicit BundledCase(executorch::runtime::FreeableBuffer file) : file_(std::move(file)) {}
  std::vector<Value> read_values(internal::FlatBuffer& buffer, const internal::FlatVector& values);

  // What the values borrow.
  executorch::runtime::FreeableBuffer file_;
  std::deque<ValueInfo> tensors_;
  std::vector<Value> inputs_;
  std::vector<Value> outputs_;
};

}  // namespace etprof::runner
