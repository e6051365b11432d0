// How many more runs of each model a capture may record. The capture's lock guards it.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <string>

#include "etprof/profiler.h"

namespace etprof::internal {

struct ModelQuota {
  // A run reads this without the lock before it starts.
  std::atomic<int64_t> left = 0;
  // Since the capture was last emptied.
  int64_t recorded = 0;
  bool was_timed = false;
};

class ModelQuotas {
 public:
  // The result stays where it is. Models past the limit of methods share one quota.
  ModelQuota& of(const std::string& fingerprint);
  // See profiler::allow_runs().
  void allow(const profiler::RunsByModel& runs, int64_t runs_of_others);
  // Gives the runs recorded of each model that was timed, and counts afresh.
  profiler::RunsByModel take_counts();

 private:
  std::map<std::string, ModelQuota> quotas_;
  int64_t runs_of_others_ = 0;
};

}  // namespace etprof::internal
