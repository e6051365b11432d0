// Usage, under callgrind: etprof_counted_full RUNS MODEL INPUT...
#include <cstdlib>

#include "etprof/profiler.h"
#include "subject.h"

using etprof::bench::Subject;

// callgrind counts what this does, and writes a file each time it returns. The volatile pointer
// below keeps the compiler from inlining or cloning it.
extern "C" void counted_runs(Subject& subject, long runs) {
  for (long i = 0; i < runs; ++i) subject.run();
}

int main(int argc, char** argv) {
  namespace profiler = etprof::profiler;
  if (argc < 3) return 2;
  Subject subject({argv + 2, argv + argc});
  const auto count = [&] {
    subject.run();
    void (*volatile counted)(Subject&, long) = counted_runs;
    counted(subject, std::atol(argv[1]));
  };

  count();

  profiler::enable();
  subject.run();
  profiler::disable();
  count();

  profiler::Options rarely;
  rarely.sample_rate = 1e-12;
  profiler::enable(rarely);
  count();

  profiler::enable();
  count();
}
