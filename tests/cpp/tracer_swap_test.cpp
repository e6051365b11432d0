// "Off" is a null tracer, and switching never reloads a method.
#include "support/models.h"
#include "support/scripted_backend.h"
#include "support/trace.h"

namespace etprof::test {
namespace {

bool has_tracer(ScriptedModel& scripted) {
  bool has = false;
  scripted.run([&](Tracer* tracer) { has = tracer != nullptr; });
  return has;
}

TEST("a method has a tracer only in a run whose operators are recorded") {
  ScriptedModel scripted;
  CHECK(scripted.tracer_at_load == nullptr);
  CHECK_FALSE(has_tracer(scripted));
  profiler::enable();
  CHECK(has_tracer(scripted));
  profiler::disable();
  CHECK_FALSE(has_tracer(scripted));

  profiler::Options whole_runs, never;
  whole_runs.level = profiler::Level::kRuns;
  never.sample_rate = 0;
  for (const auto& options : {whole_runs, never}) {
    profiler::enable(options);
    CHECK_FALSE(has_tracer(scripted));
  }
  CHECK(scripted.loads == 1);
}

TEST("the tracer of a profiled load is taken out again") {
  profiler::enable();
  ScriptedModel scripted;
  CHECK(scripted.tracer_at_load != nullptr);
  profiler::disable();
  CHECK_FALSE(has_tracer(scripted));
}

TEST("switching keeps a method's state, and adds no run") {
  Model counter = load("counter");
  CHECK(run_ones(counter) == Floats(4, 1));
  profiler::enable();
  CHECK(run_ones(counter, 3) == Floats(4, 4));
  profiler::disable();
  CHECK(run_ones(counter) == Floats(4, 5));
  CHECK(captured().runs.size() == 3);
  CHECK(captured().sequences() == Shape{1, 2, 3});
}

TEST("a model that was loaded while off gives XNNPACK's events, inside their calls") {
  Model encoder = load("encoder_xnnpack");
  const Floats unprofiled = run_ones(encoder);
  profiler::enable();
  CHECK(run_ones(encoder, 2) == unprofiled);
  const Trace trace = captured();
  REQUIRE(trace.runs.size() == 2);
  for (const TraceRun& recorded : trace.runs) {
    CHECK(is_whole(recorded));
    CHECK(recorded.events.size() == 321);
    uint64_t delegate_events = 0, inside_ns = 0;
    for (const TraceEvent& event : recorded.events) {
      delegate_events += event.from_delegate;
      if (event.from_delegate) inside_ns += event.end - event.start;
      // XNNPACK rounds each end of an operator to a whole microsecond.
      if (event.name == "DELEGATE_CALL") {
        CHECK(std::exchange(inside_ns, 0) <= event.end - event.start + 1000);
      }
    }
    CHECK(delegate_events == 140);
  }
}

TEST("the linked ExecuTorch is found to have its tracer") { CHECK(profiler::can_trace()); }

}  // namespace
}  // namespace etprof::test
