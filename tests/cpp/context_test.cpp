// Tags, shapes and positions; the counts of all runs; and what a full capture keeps.
#include <algorithm>
#include <future>
#include <set>

#include "profiling/contents.h"
#include "support/models.h"
#include "support/scripted_backend.h"
#include "support/trace.h"

namespace etprof::test {
namespace {

// The model `dynamic` takes 1 to 32 rows.
void run_rows(Model& model, int64_t rows, int times = 1) {
  const Shape shape{rows, model.methods()[0].inputs[0].shape[1]};
  const Floats data(shape[0] * shape[1], 1);
  for (int i = 0; i < times; ++i) run(model, {view(data, shape)});
}

void enable_with_room(int64_t max_bytes) {
  profiler::Options options;
  options.max_bytes = max_bytes;
  profiler::enable(options);
}

Model load_add_as(const std::string& name, const std::string& program) {
  return Model(BufferSource{program.data(), program.size(), name}, with_data());
}

TEST("a run knows its shapes, its thread's tag and position, and the phone's state") {
  Model model = load("dynamic");
  profiler::enable();
  run_rows(model, 3);
  profiler::set_tag("prompt");
  profiler::set_position(7);
  run_rows(model, 3);
  run_rows(model, 5);
  std::async(std::launch::async, [&] { run_rows(model, 3); }).get();
  profiler::set_phone_state(3, 1);
  run_rows(model, 5);
  const Trace trace = captured();
  REQUIRE(trace.contexts.size() == 4);
  CHECK(trace.column(&TraceRun::context) == Shape{0, 1, 2, 0, 3});
  CHECK(trace.column(&TraceRun::position) == Shape{-1, 7, 7, -1, 7});
  CHECK_HOLDS(trace.contexts[0].json, R"("method":0,"shapes":[[3,)");
  CHECK_HOLDS(trace.contexts[2].json, R"("tag":"prompt","shapes":[[5,)");
  CHECK_HOLDS(trace.contexts[3].json, R"("thermal_status":"severe","battery_saver":"on")");
}

TEST("without the option, neither shapes nor positions are recorded") {
  Model model = load("dynamic");
  profiler::enable();
  run_rows(model, 2);
  profiler::Options options;
  options.shapes = false;
  profiler::enable(options);
  profiler::set_position(7);
  run_rows(model, 3);
  run_rows(model, 5);
  const Trace trace = captured();
  CHECK(trace.contexts.size() == 1);
  CHECK(trace.trailer.find("shapes") == std::string::npos);
  CHECK(trace.column(&TraceRun::position) == Shape{-1, -1});
}

TEST("a refused run does not get the shapes of the run before") {
  Model model = load("dynamic");
  profiler::enable();
  run_rows(model, 3);
  refused([&] { run_rows(model, 33); });
  CHECK(captured().contexts.at(1).json == R"({"method":0,"failed":1})");
}

TEST("a long tag is cut between characters") {
  Model add = load("add");
  profiler::enable();
  profiler::set_tag("\xFF" + std::string(126, 'a') + "\xC3\xA9");
  run_ones(add);
  CHECK(captured().value_of("tag") == "\"?" + std::string(126, 'a') + '"');
}

TEST("the counts are those of the runs' own times") {
  ScriptedModel scripted;
  for (const auto level : {profiler::Level::kOperators, profiler::Level::kRuns}) {
    profiler::Options options;
    options.level = level;
    profiler::enable(options);
    scripted.result = executorch::runtime::Error::Ok;
    for (int i = 0; i < 50; ++i) scripted.run();
    scripted.result = executorch::runtime::Error::Internal;
    refused([&] { scripted.run(); });
    const Trace trace = captured();
    int64_t total = 0, first = 0;
    for (const TraceRun& each : trace.runs) {
      const int64_t ns = each.events.back().end - each.events.back().start;
      if (each.error == 0) (each.sequence == 0 ? first : total) += ns;
    }
    const TraceContext& context = trace.contexts.at(0);
    CHECK(context.timed() == 51);
    CHECK(context.sum("failed") == 1);
    CHECK(context.sum("first_runs") == (level == profiler::Level::kOperators));
    CHECK(context.sum("first_total_ns") == first);
    CHECK(context.sum("total_ns") == total);
  }
}

TEST("batches of a hunt for slow runs count every run once, also when none was slow") {
  Model add = load("add");
  profiler::Options options;
  options.slower_than_ns = INT64_MAX;
  profiler::enable(options);
  std::set<std::string> captures, recordings, processes;
  for (const int runs : {3, 5}) {
    run_ones(add, runs);
    CHECK(profiler::serialize().empty());
    const Trace trace = parse_trace(profiler::detach().value().encode());
    CHECK(trace.runs.empty());
    CHECK(trace.contexts.at(0).timed() == runs);
    captures.insert(trace.value_of("capture_id"));
    recordings.insert(trace.value_of("recording_id"));
    processes.insert(trace.value_of("process_id"));
  }
  CHECK(captures.size() == 2);
  CHECK(recordings.size() == 1);
  profiler::enable();
  run_ones(add);
  CHECK(recordings.count(captured().value_of("recording_id")) == 0);
  CHECK(processes == std::set{captured().value_of("process_id")});
}

TEST("a full capture keeps its load, its first run and its rare context") {
  enable_with_room(50'000);
  Model model = load("dynamic");
  run_rows(model, 32, 3);
  run_rows(model, 1, 2000);
  const Trace trace = captured();
  CHECK(trace.runs.at(0).name == "Default");
  const Shape kept = trace.sequences();
  CHECK(Shape(kept.begin(), kept.begin() + 3) == Shape{0, 1, 2});
  CHECK(kept.at(3) > 1800);
  CHECK(kept.back() == 2002);
  CHECK(std::is_sorted(kept.begin(), kept.end()));
  CHECK(trace.contexts.at(1).timed() == 2000);
  CHECK(trace.contexts[1].sum("dropped") == 2003 - kept.size());
}

TEST("drops are charged to the method that lost them") {
  enable_with_room(200'000);
  Model add = load("add"), chain = load("chain400");
  run_ones(add, 3);
  run_ones(chain, 50);
  const Trace trace = captured();
  CHECK(trace.contexts.at(0).sum("dropped") == 0);
  CHECK(trace.contexts.at(1).sum("dropped") > 40);
  CHECK(trace.contexts[1].sum("dropped") == profiler::status().runs_dropped);
}

TEST("loads that never end do not crowd out the inferences") {
  enable_with_room(50'000);
  Model add = load("add");
  run_ones(add, 3);
  for (int i = 0; i < 300; ++i) load("add");
  CHECK(captured().sequences() == Shape{0, 1, 2});
}

TEST("contexts past the limit are pooled by tag, then by method, and the file keeps its size") {
  Model model = load("dynamic");
  for (const int64_t limit : {5000, 100'000, 16 << 20}) {
    CAPTURE(limit);
    enable_with_room(limit);
    for (int i = 0; i < 3000; ++i) {
      profiler::set_tag(std::to_string(i / 2));
      run_rows(model, 1 + i % 2);
    }
    profiler::set_tag("");
    const Trace trace = captured();
    int64_t timed = 0;
    for (const TraceContext& context : trace.contexts) timed += context.timed();
    CHECK(timed + std::stoll(trace.value_of("uncounted_runs")) == 3000);
    CHECK(profiler::serialize().size() <= limit);
    CHECK_HOLDS(trace.trailer, R"({"method":0,"overflow":true,)");
    if (limit == 5000) continue;
    CHECK(timed == 3000);
    CHECK(trace.contexts.size() <= internal::trailer::kMaxContexts * 5 / 4 + 2);
    CHECK_HOLDS(trace.trailer, R"(","overflow":true,)");
  }
}

TEST("a model that is loaded under ever new names keeps all its runs") {
  const std::string program = read_file(path_of("add.pte"));
  profiler::enable();
  for (int i = 0; i < 1001; ++i) {
    Model add = load_add_as("tmp" + std::to_string(i), program);
    run_ones(add);
  }
  const Trace trace = captured();
  CHECK(trace.sequences().size() == 1001);
  CHECK(trace.contexts.size() == internal::trailer::kMaxMethods / 2);
  CHECK(trace.runs.back().model == "tmp0");
}

TEST("the runs of methods past the limit are counted as dropped") {
  std::string program = read_file(path_of("add.pte"));
  profiler::enable();
  for (int i = 0; i < 1002; ++i) {
    Model add = load_add_as("add", program += '\0');
    run_ones(add);
  }
  const Trace trace = captured();
  CHECK(trace.sequences().size() == 1000);
  CHECK(trace.contexts.back().json.find("method") == std::string::npos);
  CHECK(trace.contexts.back().sum("dropped") == 2);
  CHECK_HOLDS(profiler::status().last_error, "another method");
}

TEST("a batch outlives its capture, and can be cut to its rarest runs") {
  Model model = load("dynamic");
  profiler::enable();
  run_rows(model, 1, 10);
  run_rows(model, 2, 2);
  const profiler::Batch batch = profiler::detach().value();
  const auto whole = batch.encode();
  profiler::enable();
  run_rows(model, 1);
  CHECK(batch.encode() == whole);
  const Trace cut = parse_trace(batch.encode(6));
  CHECK(cut.sequences() == Shape{0, 7, 8, 9, 10, 11});
  CHECK(cut.value_of("dropped_runs") == "6");
  CHECK(cut.contexts.at(0).sum("dropped") == 6);
  const Trace counts = parse_trace(batch.encode(0));
  CHECK(counts.runs.empty());
  CHECK(counts.contexts.at(0).timed() == 10);
  CHECK(batch.runs() == 12);
}

}  // namespace
}  // namespace etprof::test
