// The runs that a capture holds, and which of them goes when it is full. Runs of a kind share a
// shelf, and the fullest shelf loses its oldest, so that what is rare stays. Not thread-safe.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "profiling/run.h"

namespace etprof::internal {

// Runs that are linked by `next_unwanted`, to be deleted outside the capture's lock.
class Unwanted {
 public:
  void add(Run* run);
  // Moves up to `most` runs here.
  void take_from(Unwanted& other, size_t most);
  void free();

 private:
  Run* first_ = nullptr;
};

struct Shelf {
  static constexpr size_t kNowhere = SIZE_MAX;

  // Where the inferences that it loses are counted; null for the shelf of loads.
  int64_t* dropped = nullptr;
  // Oldest first.
  RunSpan runs;
  Run* last = nullptr;
  int64_t bytes = 0;
  // In the heap, from its first run on.
  size_t place = kNowhere;
};

class Shelves {
 public:
  Shelves() = default;
  // The shelves must still be alive.
  ~Shelves();
  Shelves(const Shelves&) = delete;
  Shelves& operator=(const Shelves&) = delete;

  int64_t bytes() const { return bytes_; }
  int64_t inferences() const { return inferences_; }
  int64_t dropped() const { return dropped_; }

  // What push() would add to bytes().
  int64_t cost(const Layout& layout) const;
  // Takes `run`, unless memory runs out. From then on the shelf must not move.
  bool push(Shelf& shelf, Run::Ptr& run) noexcept;
  // Drops runs until bytes() fits, and gives those that can be freed.
  Unwanted trim(int64_t max_bytes);

  // Keeps the runs that are held now alive, dropped or not, so that one reader at a time can walk
  // them without the lock. Those that are dropped meanwhile become leftovers at unpin(), which
  // gives the leftovers of the reading before, to free.
  void pin() { pinned_before_ = arrivals_; }
  Unwanted unpin();

 private:
  void raise(Shelf& shelf);
  void lower(Shelf& shelf);
  void swap_places(Shelf& one, Shelf& other);

  // The shelf that loses the next run is first.
  std::vector<Shelf*> heap_;
  int64_t arrivals_ = 0;
  int64_t bytes_ = 0;
  int64_t inferences_ = 0;
  int64_t dropped_ = 0;
  std::unordered_map<const Layout*, size_t> layout_uses_;
  int64_t pinned_before_ = 0;
  Unwanted dropped_while_pinned_;
  // Recording threads free these, a few at a time. A reader that freed them all at once would hold
  // the lock of the allocator's arena that inference uses.
  Unwanted leftovers_;
};

}  // namespace etprof::internal
