// Every table has a fixed shape, so the file's size is known in advance and it is written from
// front to back in one pass:
//
//   size, root offset, "ED00" | vtables | ETDump | for each run: RunData, its events | strings
//
// All tables of a shape share one vtable, and all events of a name share one string.
#include "profiling/etdump_writer.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <string>
#include <unordered_map>

#include "base/text.h"
#include "trailer_keys.h"

namespace etprof::internal {
namespace {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "FlatBuffers are little-endian");

// A vtable is its own size, its table's size, then the offset of each field or 0.
struct Vtables {
  // version, run_data
  uint16_t etdump[4] = {8, 8, 0, 4};
  // name, bundled_input_index, allocators, events
  uint16_t run[6] = {12, 12, 4, 0, 0, 8};
  // profile_event
  uint16_t event[4] = {6, 8, 4};
  // name, chain_index, instruction_id, delegate_debug_id_int, delegate_debug_id_str,
  // delegate_debug_metadata, start_time, end_time: by Naming, without and with metadata.
  uint16_t profile[3][2][10] = {
      {{20, 32, 4, 8, 12, 0, 0, 0, 16, 24}, {20, 40, 4, 8, 12, 0, 0, 32, 16, 24}},
      {{20, 32, 0, 8, 12, 0, 4, 0, 16, 24}, {20, 40, 0, 8, 12, 0, 4, 32, 16, 24}},
      {{20, 32, 0, 8, 12, 4, 0, 0, 16, 24}, {20, 40, 0, 8, 12, 4, 0, 32, 16, 24}}};
};

constexpr uint32_t kVtablesAt = 12;
constexpr uint32_t kRootAt = kVtablesAt + sizeof(Vtables);
constexpr uint32_t kRunVectorAt = kRootAt + 8;
constexpr uint32_t kRunDataBytes = 12;

uint32_t align_to_8(uint32_t size) { return (size + 7) & ~7u; }

// Strings and byte vectors, each stored once.
class StringPool {
 public:
  uint32_t add(std::string bytes) {
    const auto [entry, is_new] = places_.try_emplace(std::move(bytes), data_.size());
    if (is_new) {
      const auto size = static_cast<uint32_t>(entry->first.size());
      data_.append(reinterpret_cast<const char*>(&size), 4);
      data_.append(entry->first).append(4 - size % 4, '\0');
    }
    return static_cast<uint32_t>(entry->second);
  }

  const std::string& data() const { return data_; }

 private:
  std::map<std::string, size_t> places_;
  std::string data_;
};

// What all runs of one layout share in the file.
struct LayoutPlan {
  struct Event {
    uint32_t index;
    // Its place in a run's times. An event that wraps a kernel has the kernel's.
    uint32_t times;
    // Places in the pool.
    uint32_t name;
    uint32_t metadata;
  };

  LayoutPlan(const Layout& layout, StringPool& pool)
      : name(pool.add(layout.kind == RunKind::kLoad ? "Default" : "Execute")) {
    // ETDump lists events as they end.
    for (const Step& step : layout.steps) {
      if (step.call != Step::kEnd && step.call != Step::kLog) continue;
      const EventShape& event = layout.events[step.id - 1];
      const std::string_view event_name = layout.name(event);
      events.push_back({step.id - 1, step.times,
                        pool.add(valid_utf8(event_name.substr(0, trailer::kMaxNameBytes))),
                        event.metadata_size ? pool.add(std::string(layout.metadata(event))) : 0});
      bytes += file_bytes(event);
    }
    bytes = align_to_8(bytes);
  }

  uint32_t name;
  uint32_t bytes = kRunDataBytes + 4;
  std::vector<Event> events;
};

// Writes at positions that count from the start of the file.
class FileWriter {
 public:
  FileWriter(uint8_t* file, uint32_t pool_at) : file_(file), pool_at_(pool_at) {}

  void write_header(uint32_t flatbuffer_end, uint32_t run_count) const {
    put(0, flatbuffer_end - 4);
    link(4, kRootAt);
    std::memcpy(file_ + 8, "ED00", 4);
    put(kVtablesAt, Vtables());
    start_table(kRootAt, offsetof(Vtables, etdump));
    link(kRootAt + 4, kRunVectorAt);
    put(kRunVectorAt, run_count);
  }

  // `at` is a multiple of 8.
  void write_run(uint32_t run_index, uint32_t at, const Run& run, const LayoutPlan& plan) const {
    link(kRunVectorAt + 4 + 4 * run_index, at);
    start_table(at, offsetof(Vtables, run));
    link(at + 4, pool_at_ + plan.name);
    uint32_t entry = at + kRunDataBytes;
    link(at + 8, entry);
    const auto count = static_cast<uint32_t>(plan.events.size());
    put(entry, count);

    const TickScale scale(run.facts.start, run.facts.end);
    at = align_to_8(entry + 4 + 4 * count);
    for (const LayoutPlan::Event& event : plan.events) {
      const EventShape& shape = run.layout->events[event.index];
      Times times = run.times()[event.times];
      if (!shape.key.given_times) {
        times.start = scale.to_ns(times.start);
        times.end = std::max(times.start, scale.to_ns(times.end));
      }
      link(entry += 4, at);
      write_event(at, event, shape, times);
      at += file_bytes(shape) - 4;
    }
  }

 private:
  void write_event(uint32_t at, const LayoutPlan::Event& event, const EventShape& shape,
                   Times times) const {
    start_table(at, offsetof(Vtables, event));
    link(at + 4, at + 8);
    at += 8;
    const bool has_metadata = shape.metadata_size > 0;
    const size_t variant = 2 * static_cast<size_t>(shape.key.naming) + has_metadata;
    start_table(at, offsetof(Vtables, profile) + variant * sizeof Vtables::profile[0][0]);
    if (shape.key.naming == Naming::kDelegateInt) {
      put(at + 4, shape.key.delegate_id);
    } else {
      link(at + 4, pool_at_ + event.name);
    }
    put(at + 8, shape.key.chain);
    put(at + 12, shape.key.instruction);
    put(at + 16, times);
    if (has_metadata) link(at + 32, pool_at_ + event.metadata);
  }

  template <typename T>
  void put(uint32_t at, const T& value) const {
    std::memcpy(file_ + at, &value, sizeof value);
  }
  void link(uint32_t at, uint32_t target) const { put(at, target - at); }
  void start_table(uint32_t at, size_t vtable) const {
    put(at, static_cast<int32_t>(at - kVtablesAt - vtable));
  }

  uint8_t* file_;
  uint32_t pool_at_;
};

}  // namespace

// Positions fit in 32 bits because a capture holds at most profiler::kLargestMaxBytes.
std::vector<uint8_t> write_etdump(const std::vector<const Run*>& runs, std::string_view trailer) {
  StringPool pool;
  std::unordered_map<const Layout*, LayoutPlan> plans;
  const auto plan_of = [&](const Run& run) -> const LayoutPlan& {
    return plans.try_emplace(run.layout.get(), *run.layout, pool).first->second;
  };
  const auto run_count = static_cast<uint32_t>(runs.size());
  const uint32_t first_run_at = align_to_8(kRunVectorAt + 4 + 4 * run_count);
  uint32_t pool_at = first_run_at;
  for (const Run* run : runs) pool_at += plan_of(*run).bytes;
  const uint32_t end = align_to_8(pool_at + static_cast<uint32_t>(pool.data().size()));

  std::vector<uint8_t> file(end + trailer.size());
  const FileWriter writer(file.data(), pool_at);
  writer.write_header(end, run_count);
  uint32_t index = 0, at = first_run_at;
  for (const Run* run : runs) {
    const LayoutPlan& plan = plan_of(*run);
    writer.write_run(index++, at, *run, plan);
    at += plan.bytes;
  }
  std::memcpy(file.data() + pool_at, pool.data().data(), pool.data().size());
  std::memcpy(file.data() + end, trailer.data(), trailer.size());
  return file;
}

}  // namespace etprof::internal
