#include "peers.h"

#include <executorch/extension/tensor/tensor_ptr_maker.h>
#include <executorch/extension/threadpool/threadpool_guard.h>

#include <cstdlib>
#include <stdexcept>

#include "profiling/recorder.h"

namespace etprof::bench {
namespace {

namespace et = executorch::runtime;

class ClockOnlyTracer final : public internal::TimingTracer {
 public:
  et::EventTracerEntry start_profiling(const char*, et::ChainID, et::DebugHandle) override {
    last_ = counter_.read();
    return {};
  }
  void end_profiling(et::EventTracerEntry) override { last_ = counter_.read(); }
  et::EventTracerEntry start_profiling_delegate(const char*, Id) override { return {}; }
  void end_profiling_delegate(et::EventTracerEntry, const void*, size_t) override {}
  void log_profiling_delegate(const char*, Id, et_timestamp_t, et_timestamp_t, const void*,
                              size_t) override {}

 private:
  internal::Counter counter_;
  volatile uint64_t last_ = 0;
};

}  // namespace

Peer::Peer(const Workload& workload, OurModel& ours, std::unique_ptr<et::EventTracer> tracer)
    : module_(workload.model, executorch::extension::Module::LoadMode::File, std::move(tracer)) {
  for (int64_t variant = 0; variant < ours.variants(); ++variant) {
    inputs_.emplace_back();
    for (size_t i = 0; i < ours.info().inputs.size(); ++i) {
      const TensorView input = ours.input(i, variant);
      tensors_.push_back(executorch::extension::from_blob(
          const_cast<void*>(input.data), {input.shape, input.shape + input.rank},
          static_cast<executorch::aten::ScalarType>(input.dtype)));
      inputs_.back().emplace_back(*tensors_.back());
    }
  }
}

void Peer::run() {
  // As our core and ExecuTorch's own runner do on one thread.
  const executorch::extension::threadpool::NoThreadPoolGuard without_pool;
  if (!module_.forward(inputs_[variant_]).ok()) {
    throw std::runtime_error("Module::forward failed");
  }
  if (++variant_ == inputs_.size()) variant_ = 0;
}

std::string Peer::take_etdump() {
  auto* generator = static_cast<executorch::etdump::ETDumpGen*>(module_.event_tracer());
  const auto dump = generator->get_etdump_data();
  std::string file(static_cast<const char*>(dump.buf), dump.size);
  std::free(dump.buf);
  generator->reset();
  return file;
}

std::unique_ptr<et::EventTracer> make_clock_only_tracer() {
  return std::make_unique<ClockOnlyTracer>();
}

}  // namespace etprof::bench
