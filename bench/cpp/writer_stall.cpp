// The slowest run says little, since the system preempts some runs with or without a writer. So a
// run counts as held up if its thread went to sleep, on whatever lock: ours, malloc's or the
// kernel's. Its hold-up is all that it took beyond the median run.
#include "writer_stall.h"

#include <sys/resource.h>

#include <algorithm>
#include <filesystem>
#include <future>

#include "base/scope_exit.h"
#include "base/system.h"
#include "etprof/profiler.h"

namespace etprof::bench {
namespace {

long times_asleep() {
#if defined(RUSAGE_THREAD)
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
#else
  throw std::runtime_error("The writer's benchmark needs Linux");
#endif
}

}  // namespace

std::vector<double> measure_writer_stall(OurModel& model, long writes) {
  const auto path = std::filesystem::temp_directory_path() /
                    ("etprof-" + std::to_string(internal::random_bits()) + ".etdump");
  // Filled in advance, so that the measuring itself allocates nothing.
  std::vector<float> durations(size_t{1} << 22, 1);
  size_t runs = 0, waits = 0;
  double longest = 0;

  std::atomic<bool> writing = true;
  auto writer = std::async(std::launch::async, [&] {
    const internal::ScopeExit done([&] { writing = false; });
    for (long i = 0; i < writes; ++i) profiler::write(path);
  });
  for (; writing; ++runs) {
    const long before = times_asleep();
    const double duration = ns_per_run(model, 1);
    durations[runs % durations.size()] = static_cast<float>(duration);
    if (times_asleep() == before) continue;
    ++waits;
    longest = std::max(longest, duration);
  }
  writer.get();
  std::filesystem::remove(path);

  durations.resize(std::clamp<size_t>(runs, 1, durations.size()));
  std::sort(durations.begin(), durations.end());
  const double median = durations[durations.size() / 2];
  return {median, std::max(0.0, longest - median), static_cast<double>(waits),
          static_cast<double>(runs), durations[durations.size() * 99 / 100]};
}

}  // namespace etprof::bench
