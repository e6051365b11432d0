// Decides which runs of one method are recorded, and records them. The model's lock guards it.
// No run throws from here or has its result changed: a profiling failure only loses a run.
#pragma once

#include <executorch/runtime/core/function_ref.h>
#include <executorch/runtime/executor/method.h>

#include <memory>
#include <vector>

#include "profiling/capture.h"
#include "profiling/recorder.h"

namespace etprof::internal {

class MethodProfile {
 public:
  // Gets the tracer to use, or null.
  using Work = et::FunctionRef<et::Error(et::EventTracer*)>;

  explicit MethodProfile(Origin origin);

  et::Error load(Work load_method);
  // After the load: takes the tracer out of the method again, and finds its inputs.
  void adopt(et::Method& method);

  et::Error execute(et::Method& method) {
    ++runs_;
    return skips() ? method.execute() : execute_sampled(method);
  }

  // Records a run that failed before it reached ExecuTorch.
  void refused(et::Error error);

 private:
  // All that a run costs when profiling is off or passes it over. Relaxed is enough: the number
  // only says when to fetch the capture, which is done under a lock. A switch that flips during a
  // run does not affect that run.
  bool skips() {
    const int64_t number = recording_capture.load(std::memory_order_relaxed);
    if (number == 0) return true;
    if (number != capture_number_ || runs_to_skip_ == 0) return false;
    --runs_to_skip_;
    return true;
  }

  et::Error execute_sampled(et::Method& method);
  et::Error sample(RunKind kind, int64_t sequence, bool with_events, Work work);
  bool follow_capture();
  bool is_sampled();
  uint64_t draw_gap();
  et::Error record(RunKind kind, int64_t sequence, bool with_events, Work work);
  bool prepare_recorder(RunKind kind);
  void note_circumstances(bool with_shapes, std::string_view tag);
  bool note_shapes();
  char* note_start(RunKind kind, bool with_events);
  Run::Ptr run_without_events(RunKind kind, const RunFacts& facts);
  const std::shared_ptr<const Layout>& whole_run_layout(RunKind kind);

  int64_t runs_ = 0;
  int64_t capture_number_ = 0;
  uint64_t runs_to_skip_ = 0;
  // Takes the place of `runs_to_skip_` under a journal, which must see the skipped runs too.
  uint64_t runs_to_note_ = 0;
  std::shared_ptr<Capture> capture_;
  // The capture's, or null if it has none or does not want this model.
  Journal* journal_ = nullptr;
  uint64_t random_state_;
  // Of the last inference that was timed.
  int64_t last_duration_ns_ = INT64_MAX;
  size_t instructions_ = 0;

  // Null for an input that is no tensor.
  std::vector<const executorch::aten::TensorImpl*> inputs_;
  // The length of Circumstances::shapes, or 0 if they are too many to record.
  size_t shape_numbers_ = 0;

  RunSource source_;
  std::shared_ptr<const Layout> whole_run_layout_;
  // One that the capture dropped, or null. Filling it again saves an allocation.
  Run::Ptr spare_whole_run_;
  Recorder recorder_;
};

}  // namespace etprof::internal
