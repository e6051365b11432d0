// Usage: etprof_sleep_test MODEL
//
// While a phone sleeps, the wall clock goes on and the timeline stands still.
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include <cstdio>
#include <string>

#include "etprof/model.h"
#include "etprof/profiler.h"
#include "input_data.h"

namespace {
time_t seconds_asleep = 0;
}

extern "C" int clock_gettime(clockid_t clock, timespec* now) noexcept {
  const long result = syscall(SYS_clock_gettime, clock, now);
  if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE) now->tv_sec += seconds_asleep;
  return static_cast<int>(result);
}

int main(int, char** argv) {
  etprof::Model model(etprof::PathSource{argv[1]});
  const etprof::runner::InputData ones(model.methods()[0], {});
  etprof::profiler::enable();
  for (int i = 0; i < 2; ++i, seconds_asleep += 8 * 3600) {
    etprof::Call call(model, 0, model.methods()[0].inputs.size());
    ones.give_to(call);
    call.run();
  }
  const auto bytes = etprof::profiler::serialize();
  const std::string trace(bytes.begin(), bytes.end());
  const std::string shifts = trace.substr(trace.find("\"clock_shift_ms\""));
  std::puts(shifts.c_str());
  long before = -1, after = -1;
  std::sscanf(shifts.c_str(), "\"clock_shift_ms\":[%ld,%ld]", &before, &after);
  return before == 0 && std::abs(after - 8 * 3600 * 1000) < 1000 ? 0 : 1;
}
