#include "model/thread_pool.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "base/log.h"
#include "base/text.h"
#include "etprof/error.h"
#include "etprof/runtime.h"

// The wheel exports these but lacks their header, threadpool.h.
#pragma GCC visibility push(default)
namespace executorch::extension::threadpool {
class ThreadPool {
 public:
  size_t get_thread_count() const;
  bool _unsafe_reset_threadpool(uint32_t threads);
};
ThreadPool* get_threadpool();
}  // namespace executorch::extension::threadpool
#pragma GCC visibility pop

namespace etprof {
namespace internal {
namespace {

struct PoolUsers {
  std::mutex mutex;
  int leases = 0;
  int32_t threads = 0;
  // The process that made the pool, or 0.
  pid_t owner = 0;
};

PoolUsers& pool_users() {
  static auto* users = new PoolUsers;
  return *users;
}

// One number for each core that has the file.
std::vector<long> read_core_speeds(const char* file) {
  std::vector<long> speeds;
  for (long core = 0, cores = sysconf(_SC_NPROCESSORS_CONF); core < cores; ++core) {
    const std::string path = format("/sys/devices/system/cpu/cpu%ld/%s", core, file);
    if (std::FILE* stream = std::fopen(path.c_str(), "re")) {
      long speed = 0;
      if (std::fscanf(stream, "%ld", &speed) == 1) speeds.push_back(speed);
      std::fclose(stream);
    }
  }
  return speeds;
}

}  // namespace

PoolLease::PoolLease(int32_t threads) {
  if (threads < 0 || threads > kMaxThreads) {
    throw Error(ErrorCode::kInvalidArgument,
                format("The thread count is %d. Give 1 to %d, or 0 for the default.", threads,
                       kMaxThreads));
  }
  PoolUsers& users = pool_users();
  const std::lock_guard lock(users.mutex);
  if (users.leases == 0) {
    auto* pool = executorch::extension::threadpool::get_threadpool();
    if (!pool) {
      throw Error(ErrorCode::kInternal,
                  "ExecuTorch could not identify the processor, so it has no thread pool. Let the "
                  "process read /proc/cpuinfo and /sys/devices/system/cpu, then start it again.");
    }
    if (users.owner == 0) {
      // Registered after the pool exists, so it runs before the pool's destructor.
      users.owner = getpid();
      std::atexit(ExitGuard::wait_for_holders);
    }
    pool->_unsafe_reset_threadpool(threads != 0 ? threads : default_thread_count());
    users.threads = static_cast<int32_t>(pool->get_thread_count());
  } else if (threads != 0 && threads != users.threads) {
    log_line('I',
             "Using %d threads, not %d: the process has one thread pool, which is resized only "
             "while no model is loaded.",
             users.threads, threads);
  }
  ++users.leases;
  threads_ = users.threads;
}

PoolLease::~PoolLease() {
  const std::lock_guard lock(pool_users().mutex);
  --pool_users().leases;
}

std::atomic<uint32_t> ExitGuard::holders;

void ExitGuard::refuse() { throw DestroyedError("The process is exiting."); }

void ExitGuard::wait_for_holders() {
  // A forked child inherits the count, but not the threads that would lower it.
  if (getpid() != pool_users().owner) return;
  holders |= kExiting;
  while (holders != kExiting) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

int32_t count_fast_cores(const std::vector<long>& speeds, int32_t cores) {
  const long slowest = speeds.empty() ? 0 : *std::min_element(speeds.begin(), speeds.end());
  const auto faster = static_cast<int32_t>(
      std::count_if(speeds.begin(), speeds.end(), [&](long speed) { return speed > slowest; }));
  // Some chips have no little cores, so their slowest kind is still fast enough to use.
  const bool little = faster > 0 && slowest < 0.6 * *std::max_element(speeds.begin(), speeds.end());
  return std::clamp(std::min(little ? faster : std::max(faster, cores / 2), cores), 1, kMaxThreads);
}

}  // namespace internal

int32_t default_thread_count() {
  static const int32_t count = [] {
    std::vector<long> speeds = internal::read_core_speeds("cpu_capacity");
#if defined(__ANDROID__) || defined(__aarch64__)  // The native runtime is not built for Android.
    // Not on desktops, where equal cores differ a little in their top frequency.
    if (speeds.empty()) speeds = internal::read_core_speeds("cpufreq/cpuinfo_max_freq");
#endif
    return internal::count_fast_cores(speeds, std::thread::hardware_concurrency());
  }();
  return count;
}

}  // namespace etprof
