// The runs that a capture holds. Runs with the same context share a queue. When the capture is
// full, the largest queue drops its oldest run, so rare runs stay. Not thread-safe.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "profiling/run.h"

namespace etprof::internal {

// Runs that are linked by `next_dropped`, to be deleted outside the capture's lock.
class DroppedRuns {
 public:
  void add(Run* run);
  // Moves up to `most` runs here.
  void take_from(DroppedRuns& other, size_t most);
  // Takes out one of them, or gives null.
  Run::Ptr take();
  void free();

 private:
  Run* first_ = nullptr;
};

struct RunQueue {
  static constexpr size_t kNowhere = SIZE_MAX;

  // Counts the inferences that are dropped from this queue. The queue of loads has none.
  int64_t* dropped = nullptr;
  // Oldest first.
  RunSpan runs;
  Run* last = nullptr;
  int64_t bytes = 0;
  // Its index in the heap of queues, which it joins with its first run.
  size_t place = kNowhere;
};

class RunQueues {
 public:
  RunQueues() = default;
  // The queues must still be alive.
  ~RunQueues();
  RunQueues(const RunQueues&) = delete;
  RunQueues& operator=(const RunQueues&) = delete;

  int64_t bytes() const { return bytes_; }
  int64_t inferences() const { return inferences_; }
  int64_t dropped() const { return dropped_; }

  // What push() would add to bytes().
  int64_t cost(const Layout& layout) const;
  // Takes `run`, unless memory runs out. From then on the queue must not move.
  bool push(RunQueue& queue, Run::Ptr& run) noexcept;
  // Drops runs until bytes() fits, and gives those that can be freed.
  DroppedRuns trim(int64_t max_bytes);

  // Keeps the runs that are held now alive, dropped or not, so that one reader at a time can walk
  // them without the lock. Runs that are dropped meanwhile are freed later, a few at a time.
  // unpin() returns those that are still left from the previous reader, for the caller to free.
  void pin() { pinned_before_ = arrivals_; }
  DroppedRuns unpin();

 private:
  void raise(RunQueue& queue);
  void lower(RunQueue& queue);
  void swap_places(RunQueue& one, RunQueue& other);

  // The queue that loses the next run is first.
  std::vector<RunQueue*> heap_;
  int64_t arrivals_ = 0;
  int64_t bytes_ = 0;
  int64_t inferences_ = 0;
  int64_t dropped_ = 0;
  std::unordered_map<const Layout*, size_t> layout_uses_;
  int64_t pinned_before_ = 0;
  DroppedRuns dropped_while_pinned_;
  // Recording threads free these, a few at a time. A reader that freed them all at once would hold
  // the lock of the allocator's arena that inference uses.
  DroppedRuns leftovers_;
};

}  // namespace etprof::internal
