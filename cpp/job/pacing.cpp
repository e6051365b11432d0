#include "pacing.h"

#include <algorithm>
#include <array>

namespace etprof::job {
namespace {

// A run this long hides the cost of cold caches and of setting up the recorder.
constexpr int64_t kSlowRunNs = 100'000'000;
// A turn is short, so that all invocations meet the same clock speed, heat and other load.
constexpr int64_t kTurnNs = 1'000'000;

constexpr double kTolerance = 1.05;
constexpr int64_t kWindows = 3;
constexpr size_t kMaxWindowRuns = 4096;

// Each run counts for the fastest one's time, so that a busy device makes as many runs.
struct Tally {
  std::vector<int64_t> times;
  int64_t fastest_ns = INT64_MAX;

  int64_t runs() const { return static_cast<int64_t>(times.size()); }
  bool is_over(const Phase& phase) const {
    return runs() == phase.max_runs ||
           (runs() >= phase.min_runs && runs() * fastest_ns >= phase.max_ns);
  }
};

// Invocations stop together, since runs made alone would meet other conditions.
bool are_over(const std::vector<Tally>& tallies, const Phase& phase) {
  bool one_is_over = false;
  for (const Tally& tally : tallies) {
    if (tally.runs() < phase.min_runs) return false;
    one_is_over |= tally.is_over(phase);
  }
  return one_is_over;
}

}  // namespace

void rehearse(Timed& invocation) {
  if (invocation.last_run_ns() < kSlowRunNs) invocation.time_one_run();
}

WarmUp warm_up(Timed& invocation, int64_t min_ns, int64_t max_ns) {
  WarmUp result;
  std::vector<int64_t> window;
  std::array<int64_t, kWindows> medians{};
  int64_t total_ns = 0, window_ns = 0, windows_closed = 0;
  for (int64_t ns = invocation.last_run_ns();; ns = invocation.time_one_run()) {
    ++result.runs;
    total_ns += ns;
    window_ns += ns;
    window.push_back(ns);
    if (window.size() == kMaxWindowRuns || window_ns >= min_ns / kWindows) {
      std::sort(window.begin(), window.end());
      medians[windows_closed++ % kWindows] = window[(window.size() - 1) / 2];
      window.clear();
      window_ns = 0;
      const auto [low, high] = std::minmax_element(medians.begin(), medians.end());
      result.settled =
          windows_closed >= kWindows && total_ns >= min_ns && *high <= *low * kTolerance;
    }
    if (result.settled || total_ns >= max_ns) return result;
  }
}

std::vector<std::vector<int64_t>> time_in_turns(const std::vector<Timed*>& invocations,
                                                const Phase& phase, bool rehearsed) {
  std::vector<Tally> tallies(invocations.size());
  for (Tally& tally : tallies) tally.times.reserve(phase.max_runs);
  while (!are_over(tallies, phase)) {
    for (size_t i = 0; i < invocations.size(); ++i) {
      Tally& tally = tallies[i];
      // Another invocation, or our own set-up, has displaced this one from the caches.
      if (rehearsed && (invocations.size() > 1 || tally.times.empty())) rehearse(*invocations[i]);
      for (int64_t spent = 0; spent < kTurnNs && !tally.is_over(phase);) {
        const int64_t ns = invocations[i]->time_one_run();
        tally.times.push_back(ns);
        tally.fastest_ns = std::min(tally.fastest_ns, ns);
        spent += ns;
      }
    }
  }
  std::vector<std::vector<int64_t>> times;
  for (Tally& tally : tallies) times.push_back(std::move(tally.times));
  return times;
}

}  // namespace etprof::job
