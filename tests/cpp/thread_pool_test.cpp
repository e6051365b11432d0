#include "model/thread_pool.h"

#include "etprof/runtime.h"
#include "support/models.h"
#include "support/trace.h"

namespace etprof::test {
namespace {

LoadOptions on_threads(int32_t threads) {
  LoadOptions options;
  options.threads = threads;
  return options;
}

TEST("a thread count out of range is refused, and 0 is the default") {
  for (const int32_t threads : {-1, INT32_MIN, kMaxThreads + 1}) {
    refused([&] { load("add", on_threads(threads)); }, {std::to_string(threads)});
  }
  CHECK(load("add", on_threads(0)).thread_count() == default_thread_count());
}

TEST("the pool is resized only while no model is loaded") {
  profiler::enable();
  Model first = load("convnet_xnnpack", on_threads(2));
  const Floats wanted = run_ones(first);
  Model second = load("convnet_xnnpack", on_threads(3));
  CHECK(second.thread_count() == 2);
  CHECK_HOLDS(recent_log().back(), "Using 2 threads, not 3");
  CHECK(captured().trailer.find(R"("threads":3)") == std::string::npos);
  CHECK(run_ones(first) == wanted);
  first.destroy();
  CHECK(run_ones(second) == wanted);
  second.destroy();
  refused([] { load("split_xnnpack", on_threads(1)); });

  Model third = load("convnet_xnnpack", on_threads(3));
  CHECK(third.thread_count() == 3);
  CHECK(run_ones(third)[0] == doctest::Approx(wanted[0]));
}

TEST("the default leaves out the slow cores") {
  using internal::count_fast_cores;
  CHECK(count_fast_cores({300, 300, 300, 300, 800, 800, 800, 1024}, 8) == 4);
  CHECK(count_fast_cores({300, 300, 300, 300, 300, 300, 1024, 1024}, 8) == 2);
  CHECK(count_fast_cores({790, 790, 790, 790, 790, 790, 1024, 1024}, 8) == 4);
  CHECK(count_fast_cores({3532, 3532, 3532, 3532, 3532, 3532, 4320, 4320}, 8) == 4);
  CHECK(count_fast_cores({1024, 1024, 1024, 1024}, 4) == 2);
  CHECK(count_fast_cores({}, 6) == 3);
  CHECK(count_fast_cores({}, 0) == 1);
}

TEST("backend options reach the backend, and impossible ones are refused") {
  const auto load_with = [](const BackendOption& option) {
    LoadOptions options = with_data();
    options.backend_options = {option};
    Model model = load("mixed_xnnpack", options);
    return run_ones(model);
  };
  CHECK(load_with({"XnnpackBackend", "workspace_sharing_mode", 0}) ==
        load_with({"XnnpackBackend", "workspace_sharing_mode", 2}));
  refused([&] { load_with({"XnnpackBackend", "workspace_sharing_mode", 9}); }, {"sharing mode"});
  refused([&] { load_with({"", "key", 0}); }, {"backend"});
  refused([&] { load_with({"XnnpackBackend", std::string(64, 'k'), 0}); }, {"63 bytes"});
}

}  // namespace
}  // namespace etprof::test
