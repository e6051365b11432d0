#include "profiling/model_quotas.h"

#include "trailer_keys.h"

namespace etprof::internal {

ModelQuota& ModelQuotas::of(const std::string& fingerprint) {
  const bool has_room = quotas_.size() < trailer::kMaxMethods || quotas_.count(fingerprint);
  const auto [entry, is_new] = quotas_.try_emplace(has_room ? fingerprint : std::string());
  if (is_new) entry->second.left = runs_of_others_;
  return entry->second;
}

void ModelQuotas::allow(const profiler::RunsByModel& runs, int64_t runs_of_others) {
  runs_of_others_ = runs_of_others;
  for (const auto& listed : runs) quotas_.try_emplace(listed.first);
  for (auto& [fingerprint, quota] : quotas_) {
    int64_t allowed = runs_of_others;
    for (const auto& [listed, count] : runs) {
      if (listed == fingerprint) allowed = count;
    }
    quota.left = allowed - quota.recorded;
  }
}

profiler::RunsByModel ModelQuotas::take_counts() {
  profiler::RunsByModel counts;
  for (const auto& [fingerprint, quota] : quotas_) {
    if (quota.was_timed) counts.emplace_back(fingerprint, quota.recorded);
  }
  // Only now, so that running out of memory above changes nothing.
  for (auto& entry : quotas_) {
    entry.second.recorded = 0;
    entry.second.was_timed = false;
  }
  return counts;
}

}  // namespace etprof::internal
