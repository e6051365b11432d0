#include "profiling/run_list.h"

#include <algorithm>
#include <cinttypes>
#include <utility>

#include "base/system.h"
#include "base/text.h"

namespace etprof::internal {

RunList::RunList() : id_(format("%016" PRIx64 "%016" PRIx64, random_bits(), random_bits())) {}

RunList::~RunList() {
  runs_.free();
  leftovers_.free();
}

int64_t RunList::cost(const Layout& layout) const {
  return layout.run_bytes + (layout_uses_.count(&layout) ? 0 : layout.shared_bytes);
}

bool RunList::push(Run::Ptr& run) noexcept {
  const Layout& layout = *run->layout;
  try {
    if (layout_uses_[&layout]++ == 0) bytes_ += layout.shared_bytes;
  } catch (const std::bad_alloc&) {
    return false;
  }
  bytes_ += layout.run_bytes;
  inferences_ += layout.kind == RunKind::kInference;
  Run*& link = runs_.size++ == 0 ? runs_.first : last_->next;
  last_ = link = run.release();
  return true;
}

RunSpan RunList::trim(int64_t max_bytes) {
  RunSpan unwanted;
  while (bytes_ > max_bytes) {
    Run* run = runs_.first;
    runs_ = {run->next, runs_.size - 1};
    const Layout& layout = *run->layout;
    bytes_ -= layout.run_bytes;
    const auto uses = layout_uses_.find(&layout);
    if (--uses->second == 0) {
      bytes_ -= layout.shared_bytes;
      layout_uses_.erase(uses);
    }
    if (layout.kind == RunKind::kInference) {
      --inferences_;
      ++dropped_;
    }
    RunSpan& heap = pinned_ > 0 ? dropped_while_pinned_ : unwanted;
    if (pinned_ > 0) --pinned_;
    if (heap.size++ == 0) heap.first = run;
  }
  // The next run to go was written long ago. Its cache misses can overlap the next inference.
  if (unwanted.size > 0 && runs_.size > 0) {
    for (size_t at = 0; at <= kBytesPerRun; at += 64) {
      __builtin_prefetch(reinterpret_cast<const char*>(runs_.first) + at, 1);
    }
  }
  return unwanted;
}

RunSpan RunList::pin() {
  pinned_ = runs_.size;
  return runs_;
}

RunSpan RunList::unpin() {
  pinned_ = 0;
  return std::exchange(leftovers_, std::exchange(dropped_while_pinned_, {}));
}

RunSpan RunList::take_leftovers(size_t most) {
  const RunSpan taken{leftovers_.first, std::min(most, leftovers_.size)};
  for (size_t i = 0; i < taken.size; ++i)
    leftovers_ = {leftovers_.first->next, leftovers_.size - 1};
  return taken;
}

}  // namespace etprof::internal
