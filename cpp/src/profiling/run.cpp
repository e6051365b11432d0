#include "profiling/run.h"

#include <new>

#include "profiling/etdump_writer.h"

namespace etprof::internal {
namespace {

static_assert(sizeof(Run) + 32 <= kBytesPerRun && sizeof(Times) <= kEventBytes);
// A layout and its bookkeeping.
constexpr int64_t kBytesPerLayout = 256;

// ExecuTorch's generated code opens the event "native_call_..." around the whole of a kernel. Any
// other event inside an OPERATOR_CALL may cover only a part of the work.
bool wraps_kernel(const Layout& layout, size_t index) {
  const std::vector<EventShape>& events = layout.events;
  const auto is_inside = [&](size_t other) {
    return other < events.size() && events[other].key.depth > events[index].key.depth;
  };
  const auto starts_with = [&](size_t event, std::string_view prefix) {
    const std::string_view name = layout.name(events[event]);
    return events[event].key.naming == Naming::kName && name.substr(0, prefix.size()) == prefix;
  };
  return is_inside(index + 1) && !is_inside(index + 2) && starts_with(index, "OPERATOR_CALL") &&
         starts_with(index + 1, "native_call_");
}

}  // namespace

std::shared_ptr<const Layout> freeze(const Layout& draft) {
  auto layout = std::make_shared<Layout>(draft);
  constexpr size_t kBytesPerEvent = sizeof(EventShape) + sizeof(Prediction) + sizeof(uint32_t);
  layout->shared_bytes = kBytesPerLayout + draft.events.size() * kBytesPerEvent + draft.text.size();
  layout->run_bytes = kBytesPerRun;
  for (const EventShape& event : draft.events) layout->run_bytes += file_bytes(event);
  layout->predictions.reserve(draft.events.size());
  layout->timed_events.reserve(draft.events.size());
  for (uint32_t i = 0; i < draft.events.size(); ++i) {
    const EventKey& key = draft.events[i].key;
    Prediction event{draft.events[i].constant_name, key.instruction,
                     static_cast<int16_t>(key.chain), static_cast<uint8_t>(key.depth),
                     wraps_kernel(draft, i)};
    static char no_name;
    if (!event.name || event.chain != key.chain || event.depth != key.depth) event.name = &no_name;
    layout->predictions.push_back(event);
    if (!event.wraps_kernel) layout->timed_events.push_back(i);
  }
  return layout;
}

Run::Ptr Run::create(const std::shared_ptr<const Layout>& layout, const RunFacts& facts,
                     const Times* times) {
  const size_t size = layout->timed_events.size() * sizeof(Times);
  Run* run = new (::operator new(sizeof(Run) + size)) Run{layout, facts};
  auto* kept = reinterpret_cast<Times*>(run + 1);
  for (const uint32_t event : layout->timed_events) new (kept++) Times(times[event]);
  return Ptr(run);
}

void Run::Delete::operator()(Run* run) const {
  run->~Run();
  ::operator delete(run);
}

RunSpan RunSpan::newest(size_t count) const {
  if (count == 0) return {};
  RunSpan rest = *this;
  while (rest.size > count) rest = {rest.first->next, rest.size - 1};
  return rest;
}

}  // namespace etprof::internal
