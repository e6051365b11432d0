#include "profiling/shelves.h"

#include <new>
#include <utility>

namespace etprof::internal {
namespace {

constexpr size_t kLeftoversPerRun = 4;
// An app that loads a model for every run must not fill the capture with loads.
constexpr size_t kLoadsThatStay = 16;

// Shelves of a later kind lose their runs first.
enum class Stock { kEmpty, kFewLoads, kLastRun, kPlenty };

Stock stock_of(const Shelf& shelf) {
  if (shelf.runs.size == 0) return Stock::kEmpty;
  if (!shelf.dropped) return shelf.runs.size > kLoadsThatStay ? Stock::kPlenty : Stock::kFewLoads;
  return shelf.runs.size > 1 ? Stock::kPlenty : Stock::kLastRun;
}

bool loses_before(const Shelf& one, const Shelf& other) {
  const Stock stock = stock_of(one);
  if (stock != stock_of(other)) return stock > stock_of(other);
  if (stock == Stock::kLastRun) return one.runs.first->arrival < other.runs.first->arrival;
  return one.bytes > other.bytes;
}

}  // namespace

void Unwanted::add(Run* run) { run->next_unwanted = std::exchange(first_, run); }

void Unwanted::take_from(Unwanted& other, size_t most) {
  for (; most > 0 && other.first_; --most) {
    add(std::exchange(other.first_, other.first_->next_unwanted));
  }
}

void Unwanted::free() {
  while (first_) Run::Delete()(std::exchange(first_, first_->next_unwanted));
}

Shelves::~Shelves() {
  for (Shelf* shelf : heap_) {
    for (RunSpan& runs = shelf->runs; runs.size > 0; --runs.size) {
      Run::Delete()(std::exchange(runs.first, runs.first->next));
    }
  }
  leftovers_.free();
}

int64_t Shelves::cost(const Layout& layout) const {
  return layout.run_bytes + (layout_uses_.count(&layout) ? 0 : layout.shared_bytes);
}

bool Shelves::push(Shelf& shelf, Run::Ptr& run) noexcept {
  const Layout& layout = *run->layout;
  try {
    if (shelf.place == Shelf::kNowhere) {
      heap_.push_back(&shelf);
      shelf.place = heap_.size() - 1;
    }
    run->weight = layout.run_bytes + (layout_uses_[&layout]++ == 0 ? layout.shared_bytes : 0);
  } catch (const std::bad_alloc&) {
    return false;
  }
  bytes_ += run->weight;
  shelf.bytes += run->weight;
  inferences_ += layout.kind == RunKind::kInference;
  run->arrival = arrivals_++;
  Run*& link = shelf.runs.size++ == 0 ? shelf.runs.first : shelf.last->next;
  shelf.last = link = run.release();
  raise(shelf);
  return true;
}

Unwanted Shelves::trim(int64_t max_bytes) {
  Unwanted unwanted;
  while (bytes_ > max_bytes && bytes_ > 0) {
    Shelf& shelf = *heap_[0];
    Run* run = shelf.runs.first;
    shelf.runs = {run->next, shelf.runs.size - 1};
    const Layout& layout = *run->layout;
    bytes_ -= layout.run_bytes;
    shelf.bytes -= run->weight;
    const auto uses = layout_uses_.find(&layout);
    if (--uses->second == 0) {
      bytes_ -= layout.shared_bytes;
      layout_uses_.erase(uses);
    }
    if (shelf.dropped) {
      --inferences_;
      ++dropped_;
      ++*shelf.dropped;
    }
    (run->arrival < pinned_before_ ? dropped_while_pinned_ : unwanted).add(run);
    lower(shelf);
    // The next run to go was written long ago. Its cache misses can overlap the next inference.
    for (size_t at = 0; shelf.runs.size > 0 && at <= sizeof(Run) + 64; at += 64) {
      __builtin_prefetch(reinterpret_cast<const char*>(shelf.runs.first) + at, 1);
    }
  }
  unwanted.take_from(leftovers_, kLeftoversPerRun);
  return unwanted;
}

Unwanted Shelves::unpin() {
  pinned_before_ = 0;
  return std::exchange(leftovers_, std::exchange(dropped_while_pinned_, {}));
}

void Shelves::raise(Shelf& shelf) {
  while (shelf.place > 0 && loses_before(shelf, *heap_[(shelf.place - 1) / 2])) {
    swap_places(shelf, *heap_[(shelf.place - 1) / 2]);
  }
}

void Shelves::lower(Shelf& shelf) {
  for (size_t child; (child = 2 * shelf.place + 1) < heap_.size();) {
    if (child + 1 < heap_.size() && loses_before(*heap_[child + 1], *heap_[child])) ++child;
    if (!loses_before(*heap_[child], shelf)) return;
    swap_places(shelf, *heap_[child]);
  }
}

void Shelves::swap_places(Shelf& one, Shelf& other) {
  std::swap(heap_[one.place], heap_[other.place]);
  std::swap(one.place, other.place);
}

}  // namespace etprof::internal
