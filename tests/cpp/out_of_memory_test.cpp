// A profiling failure never fails an inference.
#include <cstdlib>
#include <new>

#include "base/scope_exit.h"
#include "input_data.h"
#include "support/models.h"
#include "support/trace.h"

namespace {

// How many more times this thread may allocate; -1 is no limit.
thread_local long allocations_left = -1;

}  // namespace

void* operator new(size_t size) {
  if (allocations_left == 0) throw std::bad_alloc();
  if (allocations_left > 0) --allocations_left;
  if (void* block = std::malloc(size)) return block;
  throw std::bad_alloc();
}
void* operator new(size_t size, const std::nothrow_t&) noexcept { return std::malloc(size); }
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t) noexcept { std::free(block); }

namespace etprof::test {
namespace {

// Whether `action` left some of its allocations unused.
template <typename Action>
bool with_allocations(long count, Action action) {
  const internal::ScopeExit unlimited([] { allocations_left = -1; });
  allocations_left = count;
  action();
  return allocations_left > 0;
}

TEST("whichever allocation fails, the run gives its answer and is kept or counted") {
  for (const auto level : {profiler::Level::kOperators, profiler::Level::kRuns}) {
    profiler::Options options;
    options.level = level;
    bool enough = false;
    for (long allowed = 0; !enough; ++allowed) {
      CAPTURE(allowed);
      profiler::disable();
      Model counter = load("counter");
      const runner::InputData ones(counter.methods()[0], {});
      profiler::enable(options);
      enough = with_allocations(allowed, [&] {
        Call call(counter, 0, 1);
        ones.give_to(call);
        call.run();
      });
      const profiler::Status status = profiler::status();
      CHECK(status.runs_kept + status.runs_dropped == 1);
      if (allowed == 0) CHECK_HOLDS(status.last_error, "memory");
      if (enough) CHECK(status.runs_kept == 1);

      CHECK(run_ones(counter) == Floats(4, 2));
      const Trace trace = captured();
      CHECK(trace.sequences().back() == 1);
      CHECK(trace.runs.front().names() == trace.runs.back().names());
    }
  }
}

TEST("a run that is not recorded allocates nothing") {
  Model chain = load("chain400");
  const runner::InputData ones(chain.methods()[0], {});
  CHECK(with_allocations(1, [&] {
    Call call(chain, 0, 1);
    ones.give_to(call);
    call.run();
    call.output(0);
  }));
}

TEST("reading without memory throws, and keeps the capture") {
  Model add = load("add");
  profiler::enable();
  run_ones(add, 3);
  const auto bytes = profiler::serialize();
  long failures = 0;
  for (bool enough = false; !enough;) {
    try {
      with_allocations(failures, profiler::serialize);
      enough = true;
    } catch (const std::bad_alloc&) {
      ++failures;
    }
    REQUIRE(profiler::serialize() == bytes);
  }
  CHECK(failures > 0);
}

}  // namespace
}  // namespace etprof::test
