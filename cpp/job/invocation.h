// A method with its inputs, and the outputs of its last run.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "etprof/model.h"
#include "pacing.h"
#include "step.h"

namespace etprof::job {

class Invocation final : public Timed {
 public:
  // `model` is whichever is loaded under the step's name at the time of a run. `running` holds the
  // invocation's name during each run, and so after one that failed.
  Invocation(const Step& step, const std::unique_ptr<Model>& model, std::string& running);

  int64_t time_one_run() override;
  int64_t last_run_ns() const override { return last_run_ns_; }
  // The first output of the last run, which must be a tensor.
  TensorView first_output() const;
  void put_outputs(Reply& reply) const;

 private:
  // A value and what it points to.
  struct Held {
    Value value;
    std::vector<int64_t> shape;
    std::string bytes;
  };

  std::string name_;
  std::string method_;
  const std::unique_ptr<Model>& model_;
  std::string& running_;
  std::deque<Held> inputs_;
  std::vector<Held> outputs_;
  int64_t last_run_ns_ = 0;
};

}  // namespace etprof::job
