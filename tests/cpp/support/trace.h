// Reads back a trace that the core wrote.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace etprof::test {

struct TraceEvent {
  // The name, a delegate's string id, or "#" and its integer id.
  std::string name;
  bool from_delegate;
  int32_t instruction;
  std::string metadata;
  uint64_t start;
  uint64_t end;
};

struct TraceRun {
  std::vector<std::string> names() const;
  const TraceEvent& event(const std::string& event_name) const;

  std::string name;
  std::vector<TraceEvent> events;
  std::string model;
  int64_t thread;
  int64_t cpu_ns;
  int64_t error;
  int64_t sequence;
  int64_t context;
  int64_t position;
};

struct TraceContext {
  // Of a key's number or numbers; 0 if it is absent.
  int64_t sum(const std::string& key) const;
  int64_t timed() const { return sum("counts") + sum("first_runs") + sum("failed"); }

  std::string json;
};

struct Trace {
  // Of the runs named Execute.
  std::vector<int64_t> sequences() const;
  std::vector<int64_t> column(int64_t TraceRun::* member) const;
  // What follows a key in the trailer, up to the next comma or brace.
  std::string value_of(const std::string& key) const;

  std::vector<TraceRun> runs;
  std::string trailer;
  std::vector<TraceContext> contexts;
};

// No bytes give no runs. Throws if the file is malformed.
Trace parse_trace(const std::vector<uint8_t>& file);
// What the profiler holds now.
Trace captured();

// Whether the last event is the run's outermost, and encloses all that the runtime timed.
bool is_whole(const TraceRun& run);

}  // namespace etprof::test
