// What is freed, and what stays flat.
#include <fcntl.h>
#include <sys/resource.h>

#include <atomic>
#include <future>
#include <thread>

#include "support/models.h"

namespace etprof::test {
namespace {

int open_descriptors() {
  int count = 0;
  for (int fd = 0; fd < 1024; ++fd) count += fcntl(fd, F_GETFD) != -1;
  return count;
}

long peak_resident() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

TEST("a destroyed model refuses to run, and still describes itself") {
  Model add = load("add");
  add.destroy();
  add.destroy();
  CHECK_THROWS_AS(run_ones(add), DestroyedError);
  CHECK_THROWS_AS(add.load_method(0), DestroyedError);
  CHECK(add.methods().at(0).inputs.at(1).shape == Shape{2, 2});
}

TEST("loads leave no descriptor open, whether they succeed or fail") {
  load("add");
  const int before = open_descriptors();
  const std::string cut = file("cut.pte", read_file(path_of("add.pte")).substr(0, 500));
  refused([&] { Model model(PathSource{cut}); });
  refused([&] { load("split_xnnpack", with_data({path_of("split_xnnpack_layer0.ptd")})); });
  refused([&] { load("add", with_data({cut})); });
  load("linear_external", with_data({path_of("linear_external.ptd")}));
  CHECK(open_descriptors() == before);
}

// A sanitizer holds freed memory back, and finds leaks by itself.
TEST("a million profiled runs, loads and writes hold memory flat" *
     doctest::skip(*ETPROF_SANITIZE != '\0')) {
  Model add = load("add");
  profiler::Options options;
  options.max_bytes = 256 << 10;
  profiler::enable(options);
  const auto soak = [&](int rounds) {
    for (int i = 0; i < rounds; ++i) {
      auto other = std::async(std::launch::async, [&] {
        Model mixed = load("mixed_xnnpack");
        run_ones(mixed);
        profiler::serialize();
      });
      run_ones(add, 4999);
      other.get();
    }
  };
  soak(40);
  const long warm = peak_resident();
  soak(160);
  CHECK(peak_resident() < warm * 1.1);
  CHECK(profiler::status().runs_kept + profiler::status().runs_dropped == 1'000'000);
}

}  // namespace
}  // namespace etprof::test
