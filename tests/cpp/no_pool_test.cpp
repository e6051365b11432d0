// Usage: etprof_no_pool_test MODEL
//
// ExecuTorch gives no thread pool where it cannot read /proc/cpuinfo. A load must say so.
#include <cstdio>
#include <cstring>

#include "etprof/model.h"

namespace executorch::extension::threadpool {
class ThreadPool;
ThreadPool* get_threadpool() { return nullptr; }
}  // namespace executorch::extension::threadpool

int main(int, char** argv) {
  try {
    const etprof::Model model(etprof::PathSource{argv[1]});
  } catch (const etprof::Error& error) {
    std::puts(error.what());
    return std::strstr(error.what(), "/proc/cpuinfo") ? 0 : 1;
  }
  return 1;
}
