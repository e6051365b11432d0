#include "profiling/run.h"

#include <new>

#include "profiling/etdump_writer.h"

namespace etprof::internal {
namespace {

static_assert(sizeof(Run) + 32 <= kBytesPerRun && sizeof(Times) <= kEventBytes);
// A layout and its bookkeeping.
constexpr int64_t kBytesPerLayout = 256;
// The smallest that any system has.
constexpr size_t kPageBytes = 4096;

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
         starts_with(index + 1, "native_call_") &&
         events[index].key.chain == events[index + 1].key.chain &&
         events[index].key.instruction == events[index + 1].key.instruction;
}

// Each event ends just before the next one starts that is not inside it.
void add_steps(Layout& layout) {
  layout.steps.reserve(2 * layout.events.size() + 1);
  std::vector<Step> ends;
  const auto end_from = [&](size_t depth) {
    for (; ends.size() > depth; ends.pop_back()) layout.steps.push_back(ends.back());
  };
  const Step::Read read = Counter().is_inline() ? Step::kInline : Step::kByCall;
  bool is_kernel = false;
  for (uint32_t i = 0; i < layout.events.size(); ++i) {
    const EventShape& event = layout.events[i];
    const bool wraps = wraps_kernel(layout, i);
    end_from(event.key.depth);
    Step step;
    step.id = i + 1;
    step.times = static_cast<uint32_t>(layout.timed_events);
    step.read = wraps ? Step::kNone : read;
    layout.timed_events += !wraps;
    if (event.key.given_times) {
      step.call = Step::kLog;
    } else {
      step.call = Step::kEnd;
      ends.push_back(step);
      step.call = Step::kStart;
      step.instruction = event.key.instruction;
      const bool by_address = wraps ? event.key.chain == 0 : is_kernel && read == Step::kInline;
      if (by_address && event.constant_name) step.name = event.constant_name;
    }
    layout.steps.push_back(step);
    is_kernel = wraps;
  }
  end_from(0);
  layout.steps.emplace_back();
}

}  // namespace

std::shared_ptr<const Layout> freeze(const Layout& draft) {
  auto layout = std::make_shared<Layout>(draft);
  constexpr size_t kBytesPerEvent = sizeof(EventShape) + 2 * sizeof(Step);
  layout->shared_bytes = kBytesPerLayout + draft.events.size() * kBytesPerEvent + draft.text.size();
  layout->run_bytes = kBytesPerRun;
  for (const EventShape& event : draft.events) layout->run_bytes += file_bytes(event);
  add_steps(*layout);
  return layout;
}

Run::Ptr Run::create(const std::shared_ptr<const Layout>& layout) {
  const size_t count = layout->timed_events;
  Ptr run(new (::operator new(sizeof(Run) + count * sizeof(Times))) Run{layout});
  // Each page is written once now, so that no event pays for a page fault.
  for (size_t i = 0; i < count; i += kPageBytes / sizeof(Times)) run->times()[i] = {};
  run->times()[count - 1] = {};
  return run;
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
