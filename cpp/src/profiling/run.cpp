#include "profiling/run.h"

#include <cstring>
#include <new>

#include "profiling/etdump_writer.h"

namespace etprof::internal {
namespace {

static_assert(sizeof(Run) + 32 <= kBytesPerRun && sizeof(Times) <= kEventBytes);
// A layout and its bookkeeping.
constexpr int64_t kBytesPerLayout = 256;

}  // namespace

std::shared_ptr<const Layout> freeze(const Layout& draft) {
  auto layout = std::make_shared<Layout>(draft);
  layout->shared_bytes =
      kBytesPerLayout + draft.events.size() * sizeof(EventShape) + draft.text.size();
  layout->run_bytes = kBytesPerRun;
  for (const EventShape& event : draft.events) layout->run_bytes += file_bytes(event);
  return layout;
}

Run::Ptr Run::create(const std::shared_ptr<const Layout>& layout, const RunFacts& facts,
                     const Times* times) {
  const size_t size = layout->events.size() * sizeof(Times);
  Run* run = new (::operator new(sizeof(Run) + size)) Run{layout, facts};
  std::memcpy(static_cast<void*>(run + 1), times, size);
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
