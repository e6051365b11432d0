// A model on our own core, run as JNI runs it: inputs in, outputs out.
#pragma once

#include <algorithm>
#include <chrono>
#include <string>
#include <vector>

#include "etprof/model.h"
#include "input_data.h"
#include "profiling/clock.h"

namespace etprof::bench {

struct Workload {
  // From the arguments MODEL INPUT...
  Workload(char** first, char** end) : model(*first), inputs(first + 1, end) {}

  std::string model;
  std::vector<std::string> inputs;
};

class OurModel {
 public:
  explicit OurModel(const Workload& workload)
      : model_(PathSource{workload.model}, one_thread()),
        method_(model_.method_index("forward")),
        inputs_(info(), workload.inputs) {}

  const MethodInfo& info() const { return model_.methods()[method_]; }

  // A method with dynamic shapes gets other ones at every run: its worst case.
  int64_t variants() const { return info().inputs[0].dynamic ? info().inputs[0].shape[0] : 1; }

  // Its shape lasts until the next call.
  TensorView input(size_t index, int64_t variant) {
    TensorView tensor = inputs_.tensor(index);
    if (index > 0 || variant == 0) return tensor;
    std::copy_n(tensor.shape, tensor.rank, shape_);
    shape_[0] -= variant;
    tensor.nbytes = tensor.nbytes / tensor.shape[0] * shape_[0];
    tensor.shape = shape_;
    return tensor;
  }

  void run() {
    Call call(model_, method_, info().inputs.size());
    for (size_t i = 0; i < info().inputs.size(); ++i) call.set_input(i, input(i, variant_));
    if (++variant_ == variants()) variant_ = 0;
    call.run();
    for (size_t i = 0; i < call.output_count(); ++i) call.output(i);
  }

 private:
  static LoadOptions one_thread() {
    LoadOptions options;
    options.threads = 1;
    return options;
  }

  Model model_;
  size_t method_;
  runner::InputData inputs_;
  int64_t variant_ = 0;
  int64_t shape_[kMaxRank];
};

// Leaves out the time that other processes took, and also any time spent waiting for a lock.
template <typename Runnable>
double cpu_ns_per_run(Runnable& runnable, long runs) {
  const int64_t start = internal::thread_cpu_ns();
  for (long i = 0; i < runs; ++i) runnable.run();
  return static_cast<double>(internal::thread_cpu_ns() - start) / runs;
}

template <typename Runnable>
double ns_per_run(Runnable& runnable, long runs) {
  const auto start = std::chrono::steady_clock::now();
  for (long i = 0; i < runs; ++i) runnable.run();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start)
             .count() /
         runs;
}

}  // namespace etprof::bench
