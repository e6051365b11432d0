// A recorded run. A method gives the same events in the same order nearly every time, so what they
// are is stored once, in a Layout, and a Run adds only their times.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "profiling/clock.h"

namespace etprof::internal {

enum class RunKind : uint8_t { kLoad, kInference };

// Which of ETDump's fields names an event.
enum class Naming : uint8_t { kName, kDelegateString, kDelegateInt };

// All but the text and the times.
struct EventKey {
  int32_t chain;
  int32_t instruction;
  int32_t delegate_id;
  // How many events were open when this one started.
  uint32_t depth;
  Naming naming;
  // The backend gave the times itself, so they are not ticks of our counter.
  bool given_times;
};

struct EventShape {
  EventKey key;
  // Places in Layout::text. A NUL ends the name.
  uint32_t name_at;
  uint32_t metadata_at;
  uint32_t metadata_size;
  // For Naming::kName, the address that was reported, if it is a constant's; otherwise null.
  const char* constant_name;
};

// One call that the recorder expects. It is small, since each run reads all those of its layout.
struct Step {
  // An event whose times are given has one step, kLog. kStop follows a layout's last call.
  enum Call : uint8_t { kStart, kEnd, kLog, kStop };
  // How the counter is read. kNone is for an OPERATOR_CALL with nothing in it but its kernel's
  // event, whose times it takes.
  enum Read : uint8_t { kNone, kInline, kByCall };
  // No event's name has this address.
  static constexpr char kNoName = 0;

  bool is_timed() const { return read != kNone; }

  // Only the starts of such an OPERATOR_CALL in the first chain, and of its kernel if the read is
  // inline, are known by the address of their name. Other events are compared by content.
  const char* name = &kNoName;
  int32_t instruction = 0;
  // The event's index plus one, which is also the id of its EventTracerEntry.
  uint32_t id = 0;
  // The place of the event's times among those of a run.
  uint32_t times = 0;
  Call call = kStop;
  Read read = kNone;
};

// Constant once a Run points to it.
struct Layout {
  const char* name(const EventShape& event) const { return text.data() + event.name_at; }
  std::string_view metadata(const EventShape& event) const {
    return {text.data() + event.metadata_at, event.metadata_size};
  }

  RunKind kind = RunKind::kInference;
  // In the order they started. The first spans the run.
  std::vector<EventShape> events;
  std::string text;
  // freeze() adds these two: the calls that give the events, and how many Times a run has.
  std::vector<Step> steps = {};
  size_t timed_events = 0;
  // What a capture counts for this layout, once, and for each run of it: the larger of the bytes
  // in memory and the bytes in a file.
  int64_t shared_bytes = 0;
  int64_t run_bytes = 0;
};

// In memory a Run and the allocator's header; in a file a RunData and its numbers in the trailer.
inline constexpr int64_t kBytesPerRun = 160;

// A finished copy of `draft`, with no spare capacity.
std::shared_ptr<const Layout> freeze(const Layout& draft);

struct Times {
  uint64_t start;
  uint64_t end;
};

struct RunFacts {
  Instant start;
  Instant end;
  int64_t cpu_ns;
  int64_t sequence;
  int64_t position;
  int64_t clock_shift_ms;
  uint32_t thread;
  uint32_t error;
};

// One allocation: the times follow the struct.
struct Run {
  struct Delete {
    void operator()(Run* run) const;
  };
  using Ptr = std::unique_ptr<Run, Delete>;

  // Has room for the layout's timed_events. The caller fills in those and the facts.
  static Ptr create(const std::shared_ptr<const Layout>& layout);

  Times* times() { return reinterpret_cast<Times*>(this + 1); }
  const Times* times() const { return reinterpret_cast<const Times*>(this + 1); }

  std::shared_ptr<const Layout> layout;
  RunFacts facts = {};
  // The capture sets the rest, also in a run that is used again. This counts the runs that came
  // before.
  int64_t arrival = 0;
  // What it adds to its queue: its own bytes, and its layout's if it brought that.
  int64_t weight = 0;
  // Places in the trailer's lists.
  int32_t method = -1;
  int32_t context = -1;
  Run* next = nullptr;
  // A link of its own, since a reader may still follow `next`.
  Run* next_dropped = nullptr;
};

// Runs that are linked by `next`. The last one's link must not be read: it may be changing.
struct RunSpan {
  template <typename Visit>
  void for_each(Visit visit) const {
    const Run* run = first;
    for (size_t i = 0; i < size; ++i) {
      if (i > 0) run = run->next;
      visit(*run);
    }
  }

  RunSpan newest(size_t count) const;

  Run* first = nullptr;
  size_t size = 0;
};

}  // namespace etprof::internal
