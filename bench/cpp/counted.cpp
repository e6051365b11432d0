// Usage, under callgrind: etprof_counted_full RUNS MODEL INPUT...
#include <cstdlib>

#include "etprof/profiler.h"
#include "our_model.h"

using etprof::bench::OurModel;

// callgrind counts what this does, and writes a file each time it returns. The volatile pointer
// below keeps the compiler from inlining or cloning it.
extern "C" void counted_runs(OurModel& model, long runs) {
  for (long i = 0; i < runs; ++i) model.run();
}

// ExecuTorch's kernels compare shapes with this. libc's takes more instructions near the end of a
// page, so the count would depend on where the stack happens to lie.
extern "C" [[gnu::visibility("default")]] int memcmp(const void* left, const void* right,
                                                     size_t size) noexcept {
  const auto *a = static_cast<const uint8_t*>(left), *b = static_cast<const uint8_t*>(right);
  for (size_t i = 0; i < size; ++i) {
    if (a[i] != b[i]) return a[i] - b[i];
  }
  return 0;
}

int main(int argc, char** argv) {
  namespace profiler = etprof::profiler;
  if (argc < 3) return 2;
  OurModel model({argv + 2, argv + argc});
  const auto count = [&] {
    void (*volatile counted)(OurModel&, long) = counted_runs;
    // Warms up. Its file also takes the calls of the set-up, which callgrind counts regardless.
    counted(model, 1);
    counted(model, std::atol(argv[1]));
  };

  count();

  profiler::enable();
  model.run();
  profiler::disable();
  count();

  profiler::Options rarely;
  rarely.sample_rate = 1e-12;
  profiler::enable(rarely);
  count();

  profiler::enable();
  count();
}
