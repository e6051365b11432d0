// An OPERATOR_CALL takes the times of its kernel, and times stay true where it has none.
#include <algorithm>
#include <chrono>
#include <random>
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

// A call to the tracer: the name of an event that starts, or null to end the innermost.
using Calls = std::vector<const char*>;

// Like `calls` up to a random place, and different from there on.
Calls change_end(Calls calls, std::mt19937& random) {
  static const Calls kChoices[] = {{"OPERATOR_CALL", "native_call_a", nullptr, nullptr},
                                   {"OPERATOR_CALL", "native_call_b", nullptr, nullptr},
                                   {"OPERATOR_CALL"},
                                   {"part", nullptr},
                                   {nullptr}};
  calls.resize(random() % (calls.size() + 1));
  int open = 0;
  for (const char* name : calls) open += name ? 1 : -1;
  for (int more = random() % 6; more > 0; --more) {
    for (const char* name : kChoices[random() % std::size(kChoices)]) {
      if (!name && open == 0) continue;
      open += name ? 1 : -1;
      calls.push_back(name);
    }
  }
  calls.insert(calls.end(), open, nullptr);
  return calls;
}

void make_calls(Tracer* tracer, const Calls& calls) {
  std::vector<executorch::runtime::EventTracerEntry> open;
  for (const char* name : calls) {
    if (name) {
      open.push_back(tracer->start_profiling(name));
    } else {
      tracer->end_profiling(open.back());
      open.pop_back();
    }
  }
}

// The times of `calls` in `run`, which lists its events as they end.
std::vector<uint64_t> times_of(const Calls& calls, const TraceRun& run) {
  std::vector<uint64_t> times(calls.size());
  std::vector<size_t> open;
  size_t ended = 0;
  for (size_t i = 0; i < calls.size(); ++i) {
    if (calls[i]) {
      open.push_back(i);
      continue;
    }
    const TraceEvent& event = run.events.at(ended++);
    REQUIRE(event.name == calls[open.back()]);
    times[open.back()] = event.start;
    times[i] = event.end;
    open.pop_back();
  }
  REQUIRE(run.events.size() == ended + 2);
  return times;
}

TEST("wherever a run leaves the one before, its times are in the order of its calls") {
  ScriptedModel model;
  profiler::Options options;
  options.max_bytes = 30'000;  // It fills, so that runs are recorded into those that it drops.
  profiler::enable(options);
  std::mt19937 random(1);
  Calls calls;
  for (int i = 0; i < 600; ++i) {
    if (i % 100 < 60 && random() % 2) calls = change_end(calls, random);
    model.run([&](Tracer* tracer) { make_calls(tracer, calls); });
    const TraceRun run = captured().runs.back();
    REQUIRE(run.sequence == i);
    std::vector<uint64_t> times = times_of(calls, run);
    times.insert(times.begin(), run.event("DELEGATE_CALL").start);
    times.push_back(run.event("DELEGATE_CALL").end);
    REQUIRE(std::is_sorted(times.begin(), times.end()));
  }
  CHECK(profiler::status().runs_dropped > 300);
}

TEST("a run that is too fast to keep leaves nothing in the next") {
  ScriptedModel model;
  profiler::Options options;
  options.slower_than_ns = kWorkNs;
  profiler::enable(options);
  const Calls calls{"OPERATOR_CALL", "native_call_x", nullptr, nullptr};
  for (int i = 0; i < 3; ++i) model.run([&](Tracer* tracer) { make_calls(tracer, calls); });
  model.run([](Tracer* tracer) { call_operator(tracer, "native_call_x"); });
  const TraceRun run = captured().runs.back();
  CHECK(run.sequence == 3);
  CHECK(is_whole(run));
  CHECK(length(run.event("OPERATOR_CALL")) >= kWorkNs);
}

}  // namespace
}  // namespace etprof::test
