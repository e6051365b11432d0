// Usage: etprof_exit_test MODEL
//
// exit() during an XNNPACK run must not hang in the thread pool's destructor, or crash. Each try is
// a process that has not used ExecuTorch before.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "input_data.h"

namespace {

std::atomic<int> runs;

void run_until_refused(const char* path) {
  etprof::LoadOptions options;
  options.threads = 2;
  try {
    etprof::Model model(etprof::PathSource{path}, options);
    const etprof::runner::InputData ones(model.methods()[0], {});
    for (;; ++runs) {
      etprof::Call call(model, 0, 1);
      ones.give_to(call);
      call.run();
    }
  } catch (const etprof::DestroyedError&) {
  }
}

[[noreturn]] void exit_during_runs(const char* path, int delay_us) {
  alarm(120);
  for (int i = 0; i < 2; ++i) std::thread(run_until_refused, path).detach();
  while (runs == 0) usleep(100);
  usleep(delay_us);
  std::exit(0);
}

}  // namespace

int main(int, char** argv) {
  for (int attempt = 0; attempt < 20; ++attempt) {
    const pid_t child = fork();
    if (child == 0) exit_during_runs(argv[1], 100 * attempt);
    int status = -1;
    if (waitpid(child, &status, 0) != child || status != 0) {
      std::printf("Try %d ended with the wait status %d\n", attempt, status);
      return 1;
    }
  }
}
