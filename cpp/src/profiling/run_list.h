// The runs that a capture holds, oldest first. Not thread-safe: the capture's lock guards it.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

#include "profiling/run.h"

namespace etprof::internal {

class RunList {
 public:
  RunList();
  ~RunList();
  RunList(const RunList&) = delete;
  RunList& operator=(const RunList&) = delete;

  // The trailer's capture_id.
  const std::string& id() const { return id_; }
  RunSpan runs() const { return runs_; }
  int64_t bytes() const { return bytes_; }
  int64_t inferences() const { return inferences_; }
  int64_t loads() const { return static_cast<int64_t>(runs_.size) - inferences_; }
  int64_t dropped() const { return dropped_; }
  void count_dropped(int64_t inferences) { dropped_ += inferences; }

  // What push() would add to bytes().
  int64_t cost(const Layout& layout) const;
  // Takes `run`, unless memory runs out.
  bool push(Run::Ptr& run) noexcept;
  // Drops the oldest runs until bytes() fits. The caller frees the result, outside the lock.
  RunSpan trim(int64_t max_bytes);

  // Keeps the runs that are held now alive, dropped or not, so that one reader at a time can walk
  // them without the lock. Those that are dropped meanwhile become leftovers at unpin(), which
  // gives the leftovers of the reading before, to free.
  RunSpan pin();
  RunSpan unpin();
  // For recording threads to free, a few at a time. A reader that freed them all at once would hold
  // the lock of the allocator's arena that inference uses.
  RunSpan take_leftovers(size_t most);

 private:
  std::string id_;
  RunSpan runs_;
  Run* last_ = nullptr;
  int64_t bytes_ = 0;
  int64_t inferences_ = 0;
  int64_t dropped_ = 0;
  std::unordered_map<const Layout*, size_t> layout_uses_;
  // How many of the oldest runs are pinned, and the pinned ones that have left the list.
  size_t pinned_ = 0;
  RunSpan dropped_while_pinned_;
  RunSpan leftovers_;
};

}  // namespace etprof::internal
