// Which runs are recorded, and when recording ends by itself.
#include <chrono>
#include <cmath>
#include <thread>

#include "support/models.h"
#include "support/scripted_backend.h"
#include "support/trace.h"

namespace etprof::test {
namespace {

constexpr int64_t kHourNs = 3'600'000'000'000;

// The core seeds its own draws. Seven standard deviations fail once in 10^11 tries.
bool is_plausible(int64_t hits, int64_t tries, double chance) {
  return std::abs(hits - tries * chance) <= 7 * std::sqrt(tries * chance * (1 - chance));
}

TEST("runs are sampled at the rate, each on its own") {
  Model add = load("add");
  for (const double rate : {0.0, 0.02, 0.5, 1.0}) {
    CAPTURE(rate);
    profiler::Options options;
    options.sample_rate = rate;
    profiler::enable(options);
    run_ones(add, 20'000);
    CHECK(is_plausible(profiler::status().runs_kept, 20'000, rate));
    if (rate != 0.5) continue;
    const Shape sampled = captured().sequences();
    int64_t neighbours = 0;
    for (size_t i = 1; i < sampled.size(); ++i) neighbours += sampled[i] == sampled[i - 1] + 1;
    CHECK(is_plausible(neighbours, sampled.size() - 1, rate));
  }
}

TEST("the first run of a capture has the same chance as any") {
  Model add = load("add");
  profiler::Options options;
  options.sample_rate = 0.25;
  int64_t hits = 0;
  for (int i = 0; i < 1000; ++i) {
    profiler::enable(options);
    run_ones(add);
    hits += profiler::status().runs_kept;
  }
  CHECK(is_plausible(hits, 1000, 0.25));
}

TEST("only runs above the threshold are kept, and count towards the limits") {
  ScriptedModel scripted;
  for (const auto level : {profiler::Level::kOperators, profiler::Level::kRuns}) {
    profiler::Options options;
    options.level = level;
    options.slower_than_ns = kHourNs;
    profiler::enable(options);
    scripted.run();
    CHECK(profiler::status().runs_recorded == 0);

    options.slower_than_ns = 2'000'000;
    profiler::enable(options);
    for (int i = 0; i < 20; ++i) scripted.run();
    scripted.run([](Tracer*) { std::this_thread::sleep_for(std::chrono::milliseconds(3)); });
    const Trace trace = captured();
    CHECK(trace.sequences().back() % 22 == 21);
    // On a busy machine a quick run may be slow too.
    for (const TraceRun& slow : trace.runs) {
      CHECK(slow.events.back().end - slow.events.back().start > 2'000'000);
    }
  }
}

TEST("recording ends after max_runs inferences, cleared or not") {
  profiler::Options options;
  options.max_runs = 3;
  profiler::enable(options);
  Model add = load("add");
  run_ones(add, 2);
  profiler::clear();
  CHECK(profiler::is_enabled());
  run_ones(add, 5);
  CHECK_FALSE(profiler::is_enabled());
  CHECK(profiler::status().ended_by == profiler::Limit::kMaxRuns);
  CHECK(captured().sequences() == Shape{2});
}

TEST("recording ends before max_total_bytes is passed") {
  Model add = load("add");
  profiler::Options options;
  options.max_total_bytes = 5000;
  profiler::enable(options);
  run_ones(add, 100);
  const profiler::Status status = profiler::status();
  CHECK(status.ended_by == profiler::Limit::kMaxTotalBytes);
  CHECK_FALSE(status.enabled);
  CHECK(status.bytes <= 5000);
  CHECK(status.bytes > 4500);
}

TEST("recording ends when its duration is over, with or without a run") {
  Model add = load("add");
  profiler::Options options;
  options.duration_ns = kHourNs;
  profiler::enable(options);
  run_ones(add);
  CHECK(profiler::status().runs_kept == 1);

  options.duration_ns = 1'000'000;
  for (const int runs : {0, 1}) {
    profiler::enable(options);
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    run_ones(add, runs);
    CHECK_FALSE(profiler::is_enabled());
    CHECK(profiler::status().ended_by == profiler::Limit::kDuration);
    CHECK(profiler::status().runs_kept == 0);
  }
}

TEST("models are chosen by file name or fingerprint") {
  Model add = load("add"), counter = load("counter");
  profiler::enable();
  run_ones(add);
  const std::string fingerprint = captured().value_of("fingerprint").substr(1, 16);
  for (const std::string& choice : {std::string("add.pte"), fingerprint}) {
    profiler::Options options;
    options.models = {"other.pte", choice};
    profiler::enable(options);
    run_ones(counter);
    run_ones(add);
    REQUIRE(captured().runs.size() == 1);
    CHECK(captured().runs[0].model == "add.pte");
  }
}

}  // namespace
}  // namespace etprof::test
