// Generated from schemas/trailer.yaml by `python harness generate`. Do not edit.
// clang-format off
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace etprof::internal::trailer {

inline constexpr uint32_t kVersion = 1;
inline constexpr int kHistogramBits = 5;
inline constexpr size_t kMaxMethods = 1000;
inline constexpr size_t kMaxContexts = 1024;
inline constexpr size_t kMaxTagBytes = 128;
inline constexpr size_t kMaxShapeNumbers = 256;
inline constexpr size_t kMaxNameBytes = 65536;
inline constexpr int32_t kJournalSlots = 128;
inline constexpr int32_t kJournalSlotBytes = 1024;
inline constexpr int32_t kJournalIdAt = 0;
inline constexpr int32_t kJournalRecordedAt = 8;
inline constexpr int32_t kJournalClosedAt = 16;
inline constexpr int32_t kJournalStateAt = 0;
inline constexpr int32_t kJournalStateClaimed = 1;
inline constexpr int32_t kJournalStateRun = 2;
inline constexpr int32_t kJournalStateGeneration = 3;
inline constexpr int32_t kJournalThermalStatusAt = 4;
inline constexpr int32_t kJournalBatterySaverAt = 5;
inline constexpr int32_t kJournalWriterAt = 8;
inline constexpr int32_t kJournalShapesAt = 16;
inline constexpr int32_t kJournalShapeNumbers = 96;
inline constexpr int32_t kJournalTextAt = 404;
inline constexpr int32_t kJournalNameBytes = 224;
inline constexpr const char* kThermalStatus[] = {
    "none", "light", "moderate", "severe", "critical", "emergency", "shutdown"};
inline constexpr const char* kBatterySaver[] = {
    "off", "on"};

using Labels = std::map<std::string, std::string>;
using Shapes = std::optional<std::vector<std::optional<std::vector<int64_t>>>>;

// Each struct's for_each_key() calls `visit` with every key and a pointer to its member.

struct Method {
  template <typename Visit>
  static void for_each_key(Visit visit) {
    visit("model", &Method::model);
    visit("fingerprint", &Method::fingerprint);
    visit("method", &Method::method);
    visit("threads", &Method::threads);
  }

  std::string model{};
  std::string fingerprint{};
  std::string method{};
  int64_t threads{};
};

struct Context {
  template <typename Visit>
  static void for_each_key(Visit visit) {
    visit("method", &Context::method);
    visit("tag", &Context::tag);
    visit("shapes", &Context::shapes);
    visit("thermal_status", &Context::thermal_status);
    visit("battery_saver", &Context::battery_saver);
    visit("overflow", &Context::overflow);
    visit("buckets", &Context::buckets);
    visit("counts", &Context::counts);
    visit("total_ns", &Context::total_ns);
    visit("min_ns", &Context::min_ns);
    visit("max_ns", &Context::max_ns);
    visit("first_runs", &Context::first_runs);
    visit("first_total_ns", &Context::first_total_ns);
    visit("failed", &Context::failed);
    visit("dropped", &Context::dropped);
  }

  int64_t method{-1};
  std::string tag{};
  Shapes shapes{};
  std::string thermal_status{};
  std::string battery_saver{};
  bool overflow{};
  std::vector<int64_t> buckets{};
  std::vector<int64_t> counts{};
  int64_t total_ns{};
  int64_t min_ns{};
  int64_t max_ns{};
  int64_t first_runs{};
  int64_t first_total_ns{};
  int64_t failed{};
  int64_t dropped{};
};

struct Capture {
  template <typename Visit>
  static void for_each_key(Visit visit) {
    visit("capture_id", &Capture::capture_id);
    visit("wall_clock_ns", &Capture::wall_clock_ns);
    visit("level", &Capture::level);
    visit("sample_rate", &Capture::sample_rate);
    visit("slower_than_ns", &Capture::slower_than_ns);
    visit("dropped_runs", &Capture::dropped_runs);
    visit("labels", &Capture::labels);
    visit("methods", &Capture::methods);
    visit("recording_id", &Capture::recording_id);
    visit("process_id", &Capture::process_id);
    visit("contexts", &Capture::contexts);
    visit("uncounted_runs", &Capture::uncounted_runs);
    visit("monotonic_ns", &Capture::monotonic_ns);
    visit("boottime_ns", &Capture::boottime_ns);
    visit("reports_deaths", &Capture::reports_deaths);
  }

  std::string capture_id{};
  int64_t wall_clock_ns{};
  std::string level{"operators"};
  double sample_rate{1.0};
  int64_t slower_than_ns{};
  int64_t dropped_runs{};
  Labels labels{};
  std::vector<Method> methods{};
  std::string recording_id{};
  std::string process_id{};
  std::vector<Context> contexts{};
  int64_t uncounted_runs{};
  int64_t monotonic_ns{-1};
  int64_t boottime_ns{-1};
  bool reports_deaths{};
};

// One run's entry in each array of `runs`.
struct RunRow {
  template <typename Visit>
  static void for_each_key(Visit visit) {
    visit("method", &RunRow::method);
    visit("thread", &RunRow::thread);
    visit("cpu_ns", &RunRow::cpu_ns);
    visit("error", &RunRow::error);
    visit("sequence", &RunRow::sequence);
    visit("context", &RunRow::context);
    visit("position", &RunRow::position);
    visit("clock_shift_ms", &RunRow::clock_shift_ms);
  }

  int64_t method{-1};
  int64_t thread{};
  int64_t cpu_ns{-1};
  int64_t error{};
  int64_t sequence{-1};
  int64_t context{-1};
  int64_t position{-1};
  int64_t clock_shift_ms{};
};

}  // namespace etprof::internal::trailer
