// The path of every inference.
#include <executorch/extension/threadpool/threadpool_guard.h>

#include "etprof/model.h"
#include "model/model_state.h"

namespace etprof {
namespace {

[[noreturn]] void misused(const char* rule) { throw Error(ErrorCode::kInvalidState, rule); }

}  // namespace

void internal::LoadedMethod::run() {
  const ExitGuard guard;
  guard.check();
  // Kernels take the pool's lock even when it has no workers, so models would wait for each other.
  std::optional<executorch::extension::threadpool::NoThreadPoolGuard> without_pool;
  if (program_.threads() == 1) without_pool.emplace();
  const LogMark mark;
#ifdef ETPROF_NO_PROFILER  // What the benchmark compares "off" with.
  const et::Error error = method_->execute();
#else
  const et::Error error = profile_.execute(*method_);
#endif
  if (error != et::Error::Ok) explain_failed_run(error, mark);
}

Call::Call(Model& model, size_t method, size_t input_count)
    : lock_(model.state_->mutex), method_(model.state_->method(method)) {
  method_.check_input_count(input_count);
}

Value Call::traced_input(size_t index) const {
  if (index >= method_.info().inputs.size()) misused("The method has no such input.");
  return method_.traced_input(index);
}

void Call::set_input(size_t index, const Value& value) {
  if (index != inputs_set_ || index >= method_.info().inputs.size()) {
    misused("Set each input once, in order.");
  }
  has_outputs_ = false;
  method_.set_input(index, value);
  ++inputs_set_;
}

void Call::run() {
  // A run may overwrite its inputs, so every run needs all of them set again.
  if (inputs_set_ != method_.info().inputs.size()) misused("Set every input before each run.");
  inputs_set_ = 0;
  has_outputs_ = false;
  method_.run();
  has_outputs_ = true;
}

size_t Call::output_count() const { return method_.info().outputs.size(); }

Value Call::output(size_t index) const {
  if (!has_outputs_ || index >= output_count()) misused("No run has made that output.");
  return method_.output(index);
}

}  // namespace etprof
