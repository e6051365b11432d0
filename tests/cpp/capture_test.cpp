// The switch, and what a capture holds.
#include <algorithm>
#include <cmath>

#include "base/system.h"
#include "profiling/clock.h"
#include "support/models.h"
#include "support/scripted_backend.h"
#include "support/trace.h"

namespace etprof::test {
namespace {

TEST("an empty capture gives no bytes and no file") {
  profiler::enable();
  CHECK(profiler::serialize().empty());
  const Error error = refused([&] { profiler::write(path("t.etdump")); }, {"t.etdump", "empty"});
  CHECK(error.code() == ErrorCode::kInvalidState);
  CHECK(listing().empty());
}

TEST("reading can be repeated, and a file holds the same bytes") {
  Model add = load("add");
  profiler::enable();
  run_ones(add);
  const auto bytes = profiler::serialize();
  profiler::write(path("t.etdump"));
  CHECK(read_file(path("t.etdump")) == std::string(bytes.begin(), bytes.end()));
  profiler::disable();
  CHECK(profiler::serialize() == bytes);
}

TEST("a failed write keeps the capture and says why") {
  Model add = load("add");
  profiler::enable();
  run_ones(add);
  refused([&] { profiler::write(path("")); });
  CHECK_HOLDS(profiler::status().last_error, "directory");
  CHECK(captured().runs.size() == 1);
  profiler::enable();
  CHECK(profiler::status().last_error == "");
}

TEST("enable starts afresh, and clear leaves the switch alone") {
  Model add = load("add");
  profiler::enable();
  run_ones(add, 2);
  const std::string first_id = captured().value_of("capture_id");
  profiler::enable();
  run_ones(add);
  CHECK(captured().sequences() == Shape{2});
  CHECK(captured().value_of("capture_id") != first_id);
  profiler::clear();
  CHECK(profiler::is_enabled());
  CHECK(profiler::status().bytes == 0);
  run_ones(add);
  CHECK(captured().sequences() == Shape{3});
}

TEST("a run belongs to the capture that was current when it started") {
  ScriptedModel scripted;
  scripted.run([](Tracer*) { profiler::enable(); });
  CHECK(captured().runs.empty());
  scripted.run([](Tracer*) { profiler::enable(); });
  CHECK(captured().runs.empty());
  scripted.run([](Tracer*) { profiler::disable(); });
  CHECK(captured().sequences() == Shape{2});
  CHECK(is_whole(captured().runs.at(0)));
}

TEST("the trailer describes each run, and names no folder") {
  profiler::Options options;
  options.labels = {{"app", "a\"b\\\n\xFF"}, {"device", ""}};
  const int64_t before = internal::wall_clock_ns();
  profiler::enable(options);
  Model add = load("add");
  run_ones(add);
  add.destroy();
  const Trace trace = captured();
  REQUIRE(trace.runs.size() == 2);
  CHECK(trace.runs[0].name == "Default");
  CHECK(trace.runs[0].sequence == -1);
  CHECK(trace.runs[1].names() ==
        std::vector<std::string>{"native_call_add.out", "OPERATOR_CALL", "Method::execute"});
  CHECK(trace.runs[1].model == "add.pte");
  CHECK(trace.runs[1].thread == internal::thread_id());
  CHECK(trace.value_of("threads") == "1");
  CHECK(trace.value_of("app") == R"("a\"b\\\u000a?")");
  CHECK(trace.trailer.find("device") == std::string::npos);
  CHECK(trace.trailer.find('/') == std::string::npos);
  const int64_t start = std::stoll(trace.value_of("wall_clock_ns")) + trace.runs[1].events[0].start;
  CHECK(std::abs(start - before) < 60'000'000'000);
}

TEST("at the whole-run level a run is one event") {
  profiler::Options options;
  options.level = profiler::Level::kRuns;
  profiler::enable(options);
  Model chain = load("chain400");
  run_ones(chain);
  const Trace trace = captured();
  REQUIRE(trace.runs.size() == 2);
  CHECK(trace.value_of("level") == R"("runs")");
  for (const TraceRun& recorded : trace.runs) {
    CHECK(is_whole(recorded));
    REQUIRE(recorded.events.size() == 1);
    CHECK(recorded.events[0].end > recorded.events[0].start);
  }
}

TEST("a method with branches records the branch that ran") {
  Model branch = load("branch");
  profiler::enable();
  const Floats signs{1, -1, -1, 1, 1, -1};
  for (const float sign : signs) run(branch, {view(Floats(3, sign), {3})});
  const Trace trace = captured();
  for (size_t i = 0; i < signs.size(); ++i) {
    const auto names = trace.runs.at(i).names();
    CHECK(std::count(names.begin(), names.end(), "native_call_sin.out") == (signs[i] > 0));
    CHECK(std::count(names.begin(), names.end(), "native_call_cos.out") == (signs[i] < 0));
  }
}

TEST("neither memory nor the file outgrows the size limit, and the newest runs stay") {
  Model add = load("add"), mixed = load("mixed_xnnpack");
  int64_t adds = 0;
  for (const auto level : {profiler::Level::kOperators, profiler::Level::kRuns}) {
    for (const int64_t limit : {1, 2000, 3000, 6000, 10'000, 100'000}) {
      CAPTURE(limit);
      profiler::Options options;
      options.level = level;
      options.max_bytes = limit;
      profiler::enable(options);
      for (int i = 0; i < 300; ++i, adds += 2) {
        run_ones(mixed);
        run_ones(add, 2);
        REQUIRE(profiler::status().bytes <= limit);
        if (i % 50 == 0) REQUIRE(profiler::serialize().size() <= limit);
      }
      const profiler::Status status = profiler::status();
      CHECK(status.runs_kept + status.runs_dropped == 900);
      CHECK(status.runs_dropped > 0);
      CHECK(profiler::serialize().size() <= limit);
      const Trace trace = captured();
      CHECK(trace.runs.size() == status.runs_kept);
      if (limit < 6000) continue;  // The counts leave no room for a run.
      REQUIRE_FALSE(trace.runs.empty());
      CHECK(trace.sequences().back() == adds - 1);
      CHECK(trace.value_of("dropped_runs") == std::to_string(status.runs_dropped));
    }
  }
}

TEST("detach gives each run once, and loads wait for an inference") {
  profiler::enable();
  Model add = load("add");
  CHECK_FALSE(profiler::detach().has_value());
  run_ones(add, 2);
  const profiler::Batch batch = profiler::detach().value();
  CHECK(batch.runs() == 2);
  CHECK_FALSE(profiler::detach().has_value());
  run_ones(add);
  const Trace first = parse_trace(batch.encode());
  const Trace second = parse_trace(profiler::detach().value().encode());
  CHECK(first.runs.size() == 3);
  CHECK(second.sequences() == Shape{2});
  CHECK(second.value_of("capture_id") != first.value_of("capture_id"));
}

TEST("an option out of range is named, and leaves the capture as it was") {
  Model add = load("add");
  profiler::enable();
  run_ones(add);
  const auto refuses = [](auto member, auto value, const char* name) {
    profiler::Options options;
    options.*member = value;
    CHECK(refused([&] { profiler::enable(options); }, {name}).code() ==
          ErrorCode::kInvalidArgument);
  };
  using profiler::Options;
  refuses(&Options::level, static_cast<profiler::Level>(2), "level");
  for (const double rate : {-0.1, 1.1, std::nan("")}) {
    refuses(&Options::sample_rate, rate, "sample_rate");
  }
  refuses(&Options::max_runs, -1, "max_runs");
  refuses(&Options::max_total_bytes, -1, "max_total_bytes");
  refuses(&Options::max_bytes, 0, "max_bytes");
  refuses(&Options::max_bytes, profiler::kLargestMaxBytes + 1, "max_bytes");
  refuses(&Options::duration_ns, -1, "duration_ns");
  refuses(&Options::slower_than_ns, -1, "slower_than_ns");
  CHECK(profiler::is_enabled());
  CHECK(captured().runs.size() == 1);
}

TEST("whole runs that take the place of dropped ones have their own facts and times") {
  Model add = load("add");
  profiler::Options options;
  options.level = profiler::Level::kRuns;
  options.max_bytes = 20'000;
  profiler::enable(options);
  run_ones(add, 1000);
  const Trace trace = captured();
  REQUIRE(profiler::status().runs_dropped > 800);
  CHECK(trace.contexts.at(0).timed() == 1000);
  CHECK(trace.runs.back().sequence == 999);
  for (size_t i = 2; i < trace.runs.size(); ++i) {  // The first run of all stays too.
    REQUIRE(trace.runs[i].sequence == trace.runs[i - 1].sequence + 1);
    REQUIRE(trace.runs[i].events.at(0).start >= trace.runs[i - 1].events.at(0).end);
  }
}

}  // namespace
}  // namespace etprof::test
