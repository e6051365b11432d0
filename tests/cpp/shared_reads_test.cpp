// An OPERATOR_CALL takes the times of its kernel, and times stay true where it has none.
#include <chrono>
#include <thread>

#include "support/models.h"
#include "support/scripted_backend.h"
#include "support/trace.h"

namespace etprof::test {
namespace {

constexpr uint64_t kWorkNs = 2'000'000;

void work() { std::this_thread::sleep_for(std::chrono::nanoseconds(2 * kWorkNs)); }

// Works inside an event of that name, if there is one, and after it unless that is a kernel's.
void call_operator(Tracer* tracer, const char* inner) {
  const auto call = tracer->start_profiling("OPERATOR_CALL");
  if (inner) {
    const auto kernel = tracer->start_profiling(inner);
    work();
    tracer->end_profiling(kernel);
  }
  if (!inner || inner[0] != 'n') work();
  tracer->end_profiling(call);
}

uint64_t length(const TraceEvent& event) { return event.end - event.start; }

TEST("an operator and its kernel share their times") {
  profiler::enable();
  Model chain = load("chain400");
  run_ones(chain, 2);
  const Trace trace = captured();
  const std::vector<TraceEvent>& events = trace.runs.back().events;
  REQUIRE(events.size() == 801);
  CHECK(is_whole(trace.runs.back()));
  for (size_t i = 0; i < 800; i += 2) {
    REQUIRE(events[i + 1].name == "OPERATOR_CALL");
    REQUIRE(events[i].start == events[i + 1].start);
    REQUIRE(events[i].end == events[i + 1].end);
    REQUIRE((i == 0 || events[i - 1].end <= events[i].start));
  }
}

TEST("an operator with work outside its inner event keeps its own times") {
  ScriptedModel model;
  profiler::enable();
  for (int i = 0; i < 2; ++i) model.run([](Tracer* tracer) { call_operator(tracer, "part"); });
  const TraceRun run = captured().runs.back();
  CHECK(length(run.event("OPERATOR_CALL")) >= length(run.event("part")) + kWorkNs);
}

TEST("an operator that does not hold the expected kernel still encloses what it holds") {
  for (const char* inner : {"part", static_cast<const char*>(nullptr)}) {
    ScriptedModel model;
    profiler::enable();
    model.run([](Tracer* tracer) { call_operator(tracer, "native_call_x"); });
    model.run([&](Tracer* tracer) { call_operator(tracer, inner); });
    const TraceRun run = captured().runs.back();
    const TraceEvent& call = run.event("OPERATOR_CALL");
    CHECK(is_whole(run));
    CHECK(call.start >= run.event("DELEGATE_CALL").start);
    if (!inner) continue;
    CHECK(call.start <= run.event(inner).start);
    CHECK(call.end >= run.event(inner).end + kWorkNs);
  }
}

}  // namespace
}  // namespace etprof::test
