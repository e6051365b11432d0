#include "support/trace.h"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include "etprof/profiler.h"
#include "model/flat_reader.h"

namespace etprof::test {
namespace {

using internal::FlatBuffer;
using internal::FlatTable;
using internal::FlatVector;

// The slots of ProfileEvent in schemas/etdump.fbs.
enum { kName, kChain, kInstruction, kIntId, kStringId, kMetadata, kStart, kEnd };

TraceEvent read_event(const FlatTable& table) {
  TraceEvent event{{},
                   !table.has(kName),
                   table.scalar<int32_t>(kInstruction),
                   {},
                   table.scalar<uint64_t>(kStart),
                   table.scalar<uint64_t>(kEnd)};
  event.name = table.has(kIntId) ? "#" + std::to_string(table.scalar<int32_t>(kIntId))
                                 : std::string(table.string(table.has(kName) ? kName : kStringId));
  const FlatVector metadata = table.vector_or_empty(kMetadata);
  for (uint32_t i = 0; i < metadata.size(); ++i) event.metadata += metadata.scalar<char>(i);
  return event;
}

std::vector<int64_t> read_column(const std::string& trailer, const std::string& key, size_t runs) {
  const std::string opening = '"' + key + "\":[";
  std::vector<int64_t> numbers;
  char* at = const_cast<char*>(&trailer.at(trailer.rfind(opening))) + opening.size() - 1;
  while (*at != ']' && at[1] != ']') numbers.push_back(std::strtoll(at + 1, &at, 10));
  if (numbers.size() != runs) throw std::runtime_error(key + " has not one entry for each run");
  return numbers;
}

std::vector<std::string> model_names(const std::string& trailer) {
  const std::string opening = R"({"model":")";
  std::vector<std::string> names;
  for (size_t at = 0; (at = trailer.find(opening, at)) != std::string::npos;) {
    at += opening.size();
    names.push_back(trailer.substr(at, trailer.find(R"(","fingerprint")", at) - at));
  }
  return names;
}

std::vector<TraceContext> contexts_in(const std::string& trailer) {
  const std::string opening = R"("contexts":[)";
  std::vector<TraceContext> contexts;
  for (size_t at = trailer.find(opening) + opening.size(); trailer.at(at) == '{';) {
    contexts.push_back({trailer.substr(at, trailer.find('}', at) + 1 - at)});
    at += contexts.back().json.size() + 1;
  }
  return contexts;
}

}  // namespace

int64_t TraceContext::sum(const std::string& key) const {
  const size_t found = json.find('"' + key + "\":");
  if (found == std::string::npos) return 0;
  char* at = const_cast<char*>(&json[found + key.size() + 3]);
  if (*at != '[') return std::strtoll(at, nullptr, 10);
  int64_t total = 0;
  while (*at != ']') total += std::strtoll(at + 1, &at, 10);
  return total;
}

std::vector<std::string> TraceRun::names() const {
  std::vector<std::string> all;
  for (const TraceEvent& each : events) all.push_back(each.name);
  return all;
}

const TraceEvent& TraceRun::event(const std::string& event_name) const {
  for (const TraceEvent& each : events) {
    if (each.name == event_name) return each;
  }
  throw std::runtime_error("There is no event " + event_name);
}

std::vector<int64_t> Trace::sequences() const { return column(&TraceRun::sequence); }

std::vector<int64_t> Trace::column(int64_t TraceRun::* member) const {
  std::vector<int64_t> all;
  for (const TraceRun& run : runs) {
    if (run.name == "Execute") all.push_back(run.*member);
  }
  return all;
}

std::string Trace::value_of(const std::string& key) const {
  const std::string rest = trailer.substr(trailer.find('"' + key + "\":")).substr(key.size() + 3);
  return rest.substr(0, rest.find_first_of(",}"));
}

Trace parse_trace(const std::vector<uint8_t>& file) {
  if (file.empty()) return {};
  const std::string_view bytes(reinterpret_cast<const char*>(file.data()), file.size());
  FlatBuffer buffer(bytes);
  const size_t end = 4 + buffer.read<uint32_t>(0);
  if (bytes.substr(8, 4) != "ED00" || bytes.substr(end, 4) != "ETPF" ||
      end + 12 + buffer.read<uint32_t>(end + 8) != bytes.size()) {
    throw std::runtime_error("The trace's framing is wrong");
  }
  Trace trace{{}, std::string(bytes.substr(end + 12)), {}};
  trace.contexts = contexts_in(trace.trailer);
  const FlatVector runs = FlatTable(buffer, buffer.follow(4)).vector(1);
  const auto read = [&](const char* key) { return read_column(trace.trailer, key, runs.size()); };
  const auto method = read("method"), thread = read("thread"), cpu_ns = read("cpu_ns"),
             error = read("error"), sequence = read("sequence"), context = read("context"),
             position = read("position");
  const auto models = model_names(trace.trailer);
  for (uint32_t i = 0; i < runs.size(); ++i) {
    TraceRun run{std::string(runs.table(i).string(0)),
                 {},
                 models.at(method[i]),
                 thread[i],
                 cpu_ns[i],
                 error[i],
                 sequence[i],
                 context[i],
                 position[i]};
    const FlatVector events = runs.table(i).vector(3);
    for (uint32_t j = 0; j < events.size(); ++j) {
      run.events.push_back(read_event(events.table(j).table(0)));
    }
    trace.runs.push_back(std::move(run));
  }
  return trace;
}

Trace captured() { return parse_trace(profiler::serialize()); }

bool is_whole(const TraceRun& run) {
  if (run.events.empty()) return false;
  const TraceEvent& root = run.events.back();
  const auto is_inside = [&](const TraceEvent& event) {
    return event.from_delegate ||
           (root.start <= event.start && event.start <= event.end && event.end <= root.end);
  };
  return root.name == (run.name == "Execute" ? "Method::execute" : "Program::load_method") &&
         std::all_of(run.events.begin(), run.events.end(), is_inside);
}

}  // namespace etprof::test
