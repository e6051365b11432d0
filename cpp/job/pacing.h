// How many runs a model gets. tests/jobs/pacing.txt checks that Java's runner agrees.
#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

namespace etprof::job {

inline int64_t now_ns() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// What is measured.
class Timed {
 public:
  virtual int64_t time_one_run() = 0;
  virtual int64_t last_run_ns() const = 0;

 protected:
  ~Timed() = default;
};

// Makes a run that does not count, unless the model is too slow to need one.
void rehearse(Timed& invocation);

struct WarmUp {
  int64_t runs = 0;
  bool settled = false;
};

// Runs until the medians of three windows of runs in a row agree. Medians let a preempted run pass,
// while a trend keeps the windows apart. The invocation's last run counts as the first.
WarmUp warm_up(Timed& invocation, int64_t min_ns, int64_t max_ns);

// `max_runs` runs, or as few as `min_runs` if they take `max_ns`.
struct Phase {
  int64_t min_runs;
  int64_t max_runs;
  int64_t max_ns;
};

// The times of each invocation's runs.
std::vector<std::vector<int64_t>> time_in_turns(const std::vector<Timed*>& invocations,
                                                const Phase& phase, bool rehearsed);

}  // namespace etprof::job
