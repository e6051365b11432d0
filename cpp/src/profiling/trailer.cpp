#include "profiling/trailer.h"

#include <charconv>
#include <cinttypes>
#include <cstring>
#include <map>
#include <unordered_map>

#include "base/text.h"
#include "etprof/runtime.h"

namespace etprof::internal {
namespace {

constexpr uint32_t kTrailerVersion = 1;

// printf writes the decimal mark of the app's locale, which JSON does not allow.
std::string json_number(double value) {
  std::string text = format("%.15g", value);
  const size_t mark = text.find_first_not_of("0123456789e+-");
  if (mark == std::string::npos) return text;
  return text.replace(mark, text.find_first_of("0123456789", mark) - mark, ".");
}

std::string labels_json(const profiler::Options& options) {
  std::map<std::string, std::string> labels{{"library_version", library_version()},
                                            {"executorch_version", executorch_version()}};
  for (const auto& [key, value] : options.labels) labels[valid_utf8(key)] = value;
  std::string json;
  for (const auto& [key, value] : labels) {
    if (!value.empty()) append_item(json, json_string(key) + ':' + json_string(value), ",");
  }
  return json;
}

// The trailer's `methods`. A model that was loaded twice has one entry.
class MethodTable {
 public:
  size_t index_of(const Origin& origin) {
    const auto [known, is_new] = by_origin_.try_emplace(&origin);
    if (!is_new) return known->second;
    const std::string entry = format(R"({"model":%s,"fingerprint":"%s","method":%s,"threads":%d})",
                                     json_string(origin.model).c_str(), origin.fingerprint.c_str(),
                                     json_string(origin.method).c_str(), origin.threads);
    const auto [place, is_first] = by_entry_.try_emplace(entry, by_entry_.size());
    if (is_first) append_item(json_, entry, ",");
    return known->second = place->second;
  }

  const std::string& json() const { return json_; }

 private:
  std::unordered_map<const Origin*, size_t> by_origin_;
  std::map<std::string, size_t> by_entry_;
  std::string json_;
};

void append_number(std::string& column, int64_t value) {
  char digits[20];
  const char* end = std::to_chars(digits, digits + sizeof digits, value).ptr;
  append_item(column, {digits, static_cast<size_t>(end - digits)}, ",");
}

}  // namespace

std::string settings_json(const profiler::Options& options, int64_t wall_clock_ns) {
  return format(R"("time_unit":"ns","wall_clock_ns":%)" PRId64
                R"(,"level":"%s","sample_rate":%s,"slower_than_ns":%)" PRId64 R"(,"labels":{%s})",
                wall_clock_ns, options.level == profiler::Level::kRuns ? "runs" : "operators",
                json_number(options.sample_rate).c_str(), options.slower_than_ns,
                labels_json(options).c_str());
}

std::string write_trailer(const std::string& settings, const std::string& capture_id,
                          int64_t dropped_runs, RunSpan runs) {
  MethodTable methods;
  std::string method, thread, cpu_ns, error, sequence;
  runs.for_each([&](const Run& run) {
    append_number(method, static_cast<int64_t>(methods.index_of(*run.layout->origin)));
    append_number(thread, run.facts.thread);
    append_number(cpu_ns, run.facts.cpu_ns);
    append_number(error, run.facts.error);
    append_number(sequence, run.facts.sequence);
  });
  std::string trailer =
      format(R"(ETPF........{%s,"capture_id":"%s","dropped_runs":%)" PRId64
             R"(,"methods":[%s],"runs":{"method":[%s],"thread":[%s],"cpu_ns":[%s],"error":[%s],)"
             R"("sequence":[%s]}})",
             settings.c_str(), capture_id.c_str(), dropped_runs, methods.json().c_str(),
             method.c_str(), thread.c_str(), cpu_ns.c_str(), error.c_str(), sequence.c_str());
  // These take the place of the dots.
  const uint32_t numbers[] = {kTrailerVersion, static_cast<uint32_t>(trailer.size() - 12)};
  std::memcpy(&trailer[4], numbers, sizeof numbers);
  return trailer;
}

}  // namespace etprof::internal
