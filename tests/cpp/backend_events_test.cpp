// What backends report, also in ways that abort ETDumpGen, from the recorder to the file.
#include <executorch/runtime/kernel/operator_registry.h>

#include <chrono>
#include <random>
#include <thread>

#include "base/constant_memory.h"
#include "profiling/clock.h"
#include "support/models.h"
#include "support/scripted_backend.h"
#include "support/trace.h"

namespace etprof::test {
namespace {

using Names = std::vector<std::string>;
constexpr auto kNoId = executorch::runtime::kUnsetDelegateDebugIntId;

void log_event(Tracer* tracer, const std::string& name, const std::string& metadata = {}) {
  tracer->log_profiling_delegate(name.c_str(), kNoId, 10, 20, metadata.data(), metadata.size());
}

Names in_call(Names names) {
  names.insert(names.end(), {"DELEGATE_CALL", "Method::execute"});
  return names;
}

// The second run takes the recorder's fast path, and must give the same.
TraceRun recorded_twice(const std::function<void(Tracer*)>& script) {
  ScriptedModel scripted;
  profiler::enable();
  scripted.run(script);
  scripted.run(script);
  const Trace trace = captured();
  REQUIRE(trace.runs.size() == 2);
  CHECK(trace.runs[0].names() == trace.runs[1].names());
  CHECK(is_whole(trace.runs[0]));
  CHECK(is_whole(trace.runs[1]));
  return trace.runs[1];
}

TEST("a backend's own ids, times and metadata are stored as they are") {
  const std::string metadata("\0\xFF\n", 3);
  const TraceRun recorded = recorded_twice([&](Tracer* tracer) {
    tracer->log_profiling_delegate("Accelerator (bytes)", kNoId, 0, 4096, nullptr, 0);
    tracer->log_profiling_delegate("nothing (count)", kNoId, 0, 0, nullptr, 7);
    tracer->log_profiling_delegate(nullptr, 0, UINT32_MAX, 5, metadata.data(), metadata.size());
    tracer->end_profiling_delegate(tracer->start_profiling_delegate(nullptr, 7), "late", 4);
  });
  CHECK(recorded.names() == in_call({"Accelerator (bytes)", "nothing (count)", "#0", "#7"}));
  CHECK(recorded.events[0].start == 0);
  CHECK(recorded.events[0].end == 4096);
  CHECK(recorded.events[1].end == 0);
  CHECK(recorded.events[1].metadata == "");
  CHECK(recorded.events[2].start == UINT32_MAX);
  CHECK(recorded.events[2].end == 5);
  CHECK(recorded.events[2].metadata == metadata);
  CHECK(recorded.events[3].metadata == "late");
  CHECK(recorded.events[3].instruction == recorded.event("DELEGATE_CALL").instruction);
}

TEST("events with both ids, no id, or an odd name are kept") {
  const std::string very_long(100'000, 'x');
  const TraceRun recorded = recorded_twice([&](Tracer* tracer) {
    tracer->log_profiling_delegate("both", 3, 1, 2, nullptr, 0);
    tracer->log_profiling_delegate(nullptr, kNoId, 1, 2, nullptr, 0);
    tracer->end_profiling(tracer->start_profiling(nullptr));
    for (const char* name : {"", "caf\xC3\xA9 \xFF", very_long.c_str()}) log_event(tracer, name);
  });
  CHECK(recorded.names() ==
        in_call({"both", "#-1", "", "", "caf\xC3\xA9 ?", very_long.substr(0, 65536)}));
}

TEST("nested events are stored as they end") {
  const TraceRun recorded = recorded_twice([](Tracer* tracer) {
    const auto outer = tracer->start_profiling_delegate("outer", kNoId);
    const auto inner = tracer->start_profiling("inner");
    log_event(tracer, "shader");
    tracer->end_profiling(inner);
    log_event(tracer, "copy");
    tracer->end_profiling_delegate(outer);
  });
  CHECK(recorded.names() == in_call({"shader", "inner", "copy", "outer"}));
}

TEST("an event that is never ended ends with its parent") {
  const TraceRun recorded = recorded_twice([](Tracer* tracer) {
    const auto outer = tracer->start_profiling_delegate("outer", kNoId);
    log_event(tracer, "before");
    tracer->start_profiling_delegate("forgotten", kNoId);
    tracer->end_profiling_delegate(outer);
    log_event(tracer, "after");
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  });
  CHECK(recorded.names() == in_call({"before", "forgotten", "outer", "after"}));
  CHECK(recorded.event("forgotten").end == recorded.event("outer").end);
}

TEST("ends that are repeated, crossed or made up disturb no other event") {
  const TraceRun recorded = recorded_twice([](Tracer* tracer) {
    const auto first = tracer->start_profiling_delegate("first", kNoId);
    const auto second = tracer->start_profiling_delegate("second", kNoId);
    for (const auto& entry : {first, second, first, first}) tracer->end_profiling_delegate(entry);
    executorch::runtime::EventTracerEntry made_up{};
    for (const int64_t id : {0, -1, 1 << 30}) {
      made_up.event_id = id;
      tracer->end_profiling_delegate(made_up, "x", 1);
    }
    log_event(tracer, "after");
  });
  CHECK(recorded.names() == in_call({"second", "first", "after"}));
  CHECK(recorded.event("first").end <= recorded.event("second").end);
  for (const TraceEvent& event : recorded.events) CHECK(event.metadata == "");
}

TEST("a run with very deep nesting still ends in Method::execute") {
  const TraceRun recorded = recorded_twice([](Tracer* tracer) {
    for (int i = 0; i < 65'540; ++i) tracer->start_profiling_delegate(nullptr, 1);
  });
  CHECK(recorded.events.size() == 65'542);
}

TEST("a tracer that a backend kept from the load ignores events outside a recorded run") {
  profiler::enable();
  ScriptedModel scripted;
  const auto report = [&] {
    Tracer* kept = scripted.tracer_at_load;
    log_event(kept, "stray", "metadata");
    kept->end_profiling_delegate(kept->start_profiling_delegate("stray", kNoId), "x", 1);
  };
  report();
  scripted.run();
  profiler::disable();
  scripted.run([&](Tracer*) { report(); });
  scripted.on_destroy = report;
  scripted.model().destroy();
  const Trace trace = captured();
  REQUIRE(trace.runs.size() == 2);
  CHECK(trace.runs[0].names() == Names{"Method::init", "Program::load_method"});
  CHECK(trace.runs[1].names() == in_call({}));
}

TEST("runs whose events differ at random each keep their own") {
  ScriptedModel scripted;
  profiler::enable();
  std::mt19937 random(1);
  std::vector<Names> wanted;
  Names events;
  for (int i = 0; i < 500; ++i) {
    // Like the run before, but for the last few events. Each is a name, then its metadata.
    events.resize(events.size() - std::min<size_t>(events.size(), random() % 3));
    for (int more = random() % 3; more > 0; --more) {
      events.push_back(std::string(1, "ab"[random() % 2]) + std::string(random() % 3, 'm'));
    }
    scripted.run([&](Tracer* tracer) {
      for (const std::string& event : events) {
        const char name[] = {event[0], '\0'};  // At the same address every time.
        tracer->log_profiling_delegate(name, kNoId, i, i + 1, &event[1], event.size() - 1);
      }
    });
    wanted.push_back(in_call(events));
  }
  const Trace trace = captured();
  REQUIRE(trace.runs.size() == wanted.size());
  for (size_t i = 0; i < wanted.size(); ++i) {
    Names found;
    for (const TraceEvent& event : trace.runs[i].events) {
      found.push_back(event.name + event.metadata);
      if (event.from_delegate) REQUIRE(event.start == i);
    }
    REQUIRE(found == wanted[i]);
  }
}

TEST("only a constant name is known by its address") {
  static char changing[] = "a";
  CHECK_FALSE(internal::is_constant(changing));
  CHECK_FALSE(internal::is_constant(std::string(100, 'x').c_str()));
#if defined(__linux__)
  CHECK(internal::is_constant("a literal"));
  CHECK(internal::is_constant(executorch::runtime::get_registered_kernels()[0].name_));
#endif
  ScriptedModel scripted;
  profiler::enable();
  for (const char letter : {'a', 'a', 'b'}) {
    changing[0] = letter;
    scripted.run([](Tracer* tracer) { tracer->end_profiling(tracer->start_profiling(changing)); });
    CHECK(captured().runs.back().names() == in_call({changing}));
  }
}

TEST("our counter and a backend's ticks end up on one timeline") {
  const TraceRun recorded = recorded_twice([](Tracer* tracer) {
    const auto pause = [] { std::this_thread::sleep_for(std::chrono::milliseconds(5)); };
    const auto outer = tracer->start_profiling("by counter");
    pause();
    const uint64_t start = internal::timeline_ns();
    pause();
    tracer->log_profiling_delegate("by ticks", kNoId, start, internal::timeline_ns(), nullptr, 0);
    pause();
    tracer->end_profiling(outer);
  });
  const TraceEvent &outer = recorded.event("by counter"), &inner = recorded.event("by ticks");
  CHECK(outer.start + 4'900'000 < inner.start);
  CHECK(inner.end + 4'900'000 < outer.end);
}

TEST("a run's CPU time is its thread's, without the time that it slept") {
  ScriptedModel scripted;
  profiler::enable();
  const int64_t before = internal::thread_cpu_ns();
  int64_t inside = 0;
  scripted.run([&](Tracer*) {
    const int64_t start = internal::thread_cpu_ns();
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    inside = internal::thread_cpu_ns() - start;
  });
  const int64_t around = internal::thread_cpu_ns() - before;
  CHECK(captured().runs.at(0).cpu_ns >= inside);
  CHECK(captured().runs[0].cpu_ns <= around);
}

TEST("ticks from a core whose counter disagrees stay inside the run") {
  const internal::TickScale scale({1000, 50}, {3000, 150});
  CHECK(scale.to_ns(2000) == 100);
  CHECK(scale.to_ns(999) == 50);
  CHECK(scale.to_ns(9000) == 150);
  CHECK(internal::TickScale({7, 50}, {7, 60}).to_ns(8) == 50);
}

TEST("a run that reports without end is dropped and counted, and the next is kept") {
  ScriptedModel scripted;
  profiler::Options options;
  options.max_bytes = 20'000;
  profiler::enable(options);
  scripted.run([](Tracer* tracer) {
    for (int i = 0; i < 5000; ++i) log_event(tracer, "again");
  });
  scripted.run([](Tracer* tracer) { log_event(tracer, "huge", std::string(30'000, 'x')); });
  scripted.run();
  CHECK(captured().sequences() == Shape{2});
  CHECK(profiler::status().runs_dropped == 2);
  CHECK_HOLDS(profiler::status().last_error, "size limit");
}

TEST("a run that fails is kept, closed and marked") {
  ScriptedModel scripted;
  profiler::enable();
  scripted.result = executorch::runtime::Error::DelegateInvalidHandle;
  const auto start_only = [](Tracer* tracer) { tracer->start_profiling_delegate("open", kNoId); };
  const Error error = refused([&] { scripted.run(start_only); }, {"scripted.pte", "failed"});
  CHECK(static_cast<int>(error.code()) == static_cast<int>(scripted.result));
  const TraceRun recorded = captured().runs.at(0);
  CHECK(recorded.error == static_cast<int>(scripted.result));
  CHECK(recorded.names() == in_call({"open"}));
  CHECK(is_whole(recorded));
}

}  // namespace
}  // namespace etprof::test
