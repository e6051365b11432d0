// A real program on the real runtime, whose one delegate does what a test tells it to.
#pragma once

#include <executorch/runtime/core/event_tracer.h>

#include <functional>
#include <string>

#include "etprof/model.h"

namespace etprof::test {

using Tracer = executorch::runtime::EventTracer;

// One at a time.
class ScriptedModel {
 public:
  ScriptedModel();
  ~ScriptedModel();

  // Runs the model, whose delegate calls `script` with its tracer, which may be null.
  void run(const std::function<void(Tracer*)>& script = [](Tracer*) {});
  Model& model() { return *model_; }

  // What the backend saw.
  Tracer* tracer_at_load = nullptr;
  int loads = 0;
  // What it does.
  std::function<void()> on_destroy;
  executorch::runtime::Error result = executorch::runtime::Error::Ok;

 private:
  friend class ScriptedBackend;
  const std::function<void(Tracer*)>* script_ = nullptr;
  std::string program_;
  std::unique_ptr<Model> model_;
};

}  // namespace etprof::test
