// ExecuTorch's own Module, with and without a tracer: what the core is measured against.
#pragma once

#include <executorch/devtools/etdump/etdump_flatcc.h>
#include <executorch/extension/module/module.h>
#include <executorch/extension/tensor/tensor_ptr.h>

#include <memory>
#include <vector>

#include "our_model.h"

namespace etprof::bench {

class Peer {
 public:
  // Takes its inputs from `ours`, which also keeps the thread pool at one thread.
  Peer(const Workload& workload, OurModel& ours,
       std::unique_ptr<executorch::runtime::EventTracer> tracer = nullptr);

  void run();
  // For a Peer with an ETDumpGen: empties it, and gives its file.
  std::string take_etdump();

 private:
  executorch::extension::Module module_;
  std::vector<executorch::extension::TensorPtr> tensors_;
  // For each of the model's variants.
  std::vector<std::vector<executorch::runtime::EValue>> inputs_;
  size_t variant_ = 0;
};

// The floor for any tracer: it reads the counter at each start and end, and keeps nothing.
std::unique_ptr<executorch::runtime::EventTracer> make_clock_only_tracer();

}  // namespace etprof::bench
