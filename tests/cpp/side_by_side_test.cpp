// The manual's options let two XNNPACK models run at once, with the weight cache on as in an app.
#include <pthread.h>
#include <time.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <future>
#include <thread>

#include "support/models.h"

namespace etprof::test {
namespace {

std::atomic<bool> is_frozen, may_thaw;

void freeze(int) {
  is_frozen = true;
  for (const timespec pause{0, 1'000'000}; !may_thaw;) nanosleep(&pause, nullptr);
  is_frozen = false;
}

// Freezes a thread that runs one model, up to `tries` times at any point, and says whether that
// ever held up the other model for that long.
bool holds_up(const std::vector<BackendOption>& backend_options, int tries,
              std::chrono::seconds limit) {
  LoadOptions options = with_data();
  options.backend_options = backend_options;
  Model first = load("convnet_xnnpack", options), second = load("mixed_xnnpack", options);
  std::atomic<bool> stops = false;
  std::atomic<int> runs = 0;
  std::thread busy([&] {
    for (; !stops; ++runs) run_ones(first);
  });
  const auto old_handler = std::signal(SIGUSR1, freeze);
  bool was_held_up = false;
  for (int i = 0; i < tries && !was_held_up; ++i) {
    for (const int before = runs; runs < before + 2;) {
      std::this_thread::sleep_for(std::chrono::microseconds(137));
    }
    may_thaw = false;
    pthread_kill(busy.native_handle(), SIGUSR1);
    while (!is_frozen) std::this_thread::yield();
    auto other = std::async(std::launch::async, [&] { run_ones(second); });
    was_held_up = other.wait_for(limit) == std::future_status::timeout;
    may_thaw = true;
  }
  stops = true;
  busy.join();
  std::signal(SIGUSR1, old_handler);
  return was_held_up;
}

TEST("two XNNPACK models wait for each other unless both options are off") {
  const BackendOption own_workspace{"XnnpackBackend", "workspace_sharing_mode", 0};
  const BackendOption no_cache{"XnnpackBackend", "weight_cache_enabled", false};
  // Only a freeze that lands while the lock is held shows it, and the first such one ends the
  // search.
  CHECK(holds_up({own_workspace}, 2000, std::chrono::seconds(1)));
  CHECK(!holds_up({own_workspace, no_cache}, 50, std::chrono::seconds(60)));
}

}  // namespace
}  // namespace etprof::test
