#include "profiling/run_queues.h"

#include <new>
#include <utility>

namespace etprof::internal {
namespace {

constexpr size_t kLeftoversPerRun = 4;
// An app that loads a model for every run must not fill the capture with loads.
constexpr size_t kLoadsThatStay = 16;

// Queues of a later kind lose their runs first.
enum class Fullness { kEmpty, kFewLoads, kLastRun, kMany };

Fullness fullness_of(const RunQueue& queue) {
  if (queue.runs.size == 0) return Fullness::kEmpty;
  if (!queue.dropped)
    return queue.runs.size > kLoadsThatStay ? Fullness::kMany : Fullness::kFewLoads;
  return queue.runs.size > 1 ? Fullness::kMany : Fullness::kLastRun;
}

bool loses_before(const RunQueue& one, const RunQueue& other) {
  const Fullness fullness = fullness_of(one);
  if (fullness != fullness_of(other)) return fullness > fullness_of(other);
  if (fullness == Fullness::kLastRun) return one.runs.first->arrival < other.runs.first->arrival;
  return one.bytes > other.bytes;
}

}  // namespace

void DroppedRuns::add(Run* run) { run->next_dropped = std::exchange(first_, run); }

void DroppedRuns::take_from(DroppedRuns& other, size_t most) {
  for (; most > 0 && other.first_; --most) {
    add(std::exchange(other.first_, other.first_->next_dropped));
  }
}

Run::Ptr DroppedRuns::take() {
  return Run::Ptr(first_ ? std::exchange(first_, first_->next_dropped) : nullptr);
}

void DroppedRuns::free() {
  while (take()) {
  }
}

RunQueues::~RunQueues() {
  for (RunQueue* queue : heap_) {
    for (RunSpan& runs = queue->runs; runs.size > 0; --runs.size) {
      Run::Delete()(std::exchange(runs.first, runs.first->next));
    }
  }
  leftovers_.free();
}

int64_t RunQueues::cost(const Layout& layout) const {
  return layout.run_bytes + (layout_uses_.count(&layout) ? 0 : layout.shared_bytes);
}

bool RunQueues::push(RunQueue& queue, Run::Ptr& run) noexcept {
  const Layout& layout = *run->layout;
  try {
    if (queue.place == RunQueue::kNowhere) {
      heap_.push_back(&queue);
      queue.place = heap_.size() - 1;
    }
    run->weight = layout.run_bytes + (layout_uses_[&layout]++ == 0 ? layout.shared_bytes : 0);
  } catch (const std::bad_alloc&) {
    return false;
  }
  bytes_ += run->weight;
  queue.bytes += run->weight;
  inferences_ += layout.kind == RunKind::kInference;
  run->arrival = arrivals_++;
  Run*& link = queue.runs.size++ == 0 ? queue.runs.first : queue.last->next;
  queue.last = link = run.release();
  raise(queue);
  return true;
}

DroppedRuns RunQueues::trim(int64_t max_bytes) {
  DroppedRuns to_free;
  while (bytes_ > max_bytes && bytes_ > 0) {
    RunQueue& queue = *heap_[0];
    Run* run = queue.runs.first;
    queue.runs = {run->next, queue.runs.size - 1};
    const Layout& layout = *run->layout;
    bytes_ -= layout.run_bytes;
    queue.bytes -= run->weight;
    const auto uses = layout_uses_.find(&layout);
    if (--uses->second == 0) {
      bytes_ -= layout.shared_bytes;
      layout_uses_.erase(uses);
    }
    if (queue.dropped) {
      --inferences_;
      ++dropped_;
      ++*queue.dropped;
    }
    (run->arrival < pinned_before_ ? dropped_while_pinned_ : to_free).add(run);
    lower(queue);
    // The next run to go was written long ago. Its cache misses can overlap the next inference.
    for (size_t at = 0; queue.runs.size > 0 && at <= sizeof(Run) + 64; at += 64) {
      __builtin_prefetch(reinterpret_cast<const char*>(queue.runs.first) + at, 1);
    }
  }
  to_free.take_from(leftovers_, kLeftoversPerRun);
  return to_free;
}

DroppedRuns RunQueues::unpin() {
  pinned_before_ = 0;
  return std::exchange(leftovers_, std::exchange(dropped_while_pinned_, {}));
}

void RunQueues::raise(RunQueue& queue) {
  while (queue.place > 0 && loses_before(queue, *heap_[(queue.place - 1) / 2])) {
    swap_places(queue, *heap_[(queue.place - 1) / 2]);
  }
}

void RunQueues::lower(RunQueue& queue) {
  for (size_t child; (child = 2 * queue.place + 1) < heap_.size();) {
    if (child + 1 < heap_.size() && loses_before(*heap_[child + 1], *heap_[child])) ++child;
    if (!loses_before(*heap_[child], queue)) return;
    swap_places(queue, *heap_[child]);
  }
}

void RunQueues::swap_places(RunQueue& one, RunQueue& other) {
  std::swap(heap_[one.place], heap_[other.place]);
  std::swap(one.place, other.place);
}

}  // namespace etprof::internal
