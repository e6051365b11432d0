#include "profiling/run.h"

#include <cstring>
#include <new>

#include "profiling/etdump_writer.h"

namespace etprof::internal {
namespace {

static_assert(sizeof(Run) + 32 <= kBytesPerRun && sizeof(Times) <= kEventBytes);
// A layout, its origin and their bookkeeping; in a file, an entry of the trailer's `methods`.
constexpr int64_t kBytesPerLayout = 512;

}  // namespace

std::shared_ptr<const Layout> freeze(const Layout& draft) {
  auto layout = std::make_shared<Layout>(draft);
  const size_t names = draft.origin->model.size() + draft.origin->method.size();
  layout->shared_bytes =
      kBytesPerLayout + 6 * names + draft.events.size() * sizeof(EventShape) + draft.text.size();
  layout->run_bytes = kBytesPerRun;
  for (const EventShape& event : draft.events) layout->run_bytes += file_bytes(event);
  return layout;
}

Run::Ptr Run::create(const std::shared_ptr<const Layout>& layout, const RunFacts& facts,
                     const Times* times) {
  const size_t size = layout->events.size() * sizeof(Times);
  Run* run = new (::operator new(sizeof(Run) + size)) Run{nullptr, layout, facts};
  std::memcpy(static_cast<void*>(run + 1), times, size);
  return Ptr(run);
}

void Run::Delete::operator()(Run* run) const {
  run->~Run();
  ::operator delete(run);
}

void RunSpan::free() const {
  Run* run = first;
  for (size_t left = size; left > 0; --left) {
    const Run::Ptr doomed(run);
    if (left > 1) run = run->next;
  }
}

}  // namespace etprof::internal
