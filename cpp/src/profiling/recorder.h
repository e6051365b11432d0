// ExecuTorch's event tracer, for one method. It follows the steps of the run before: while they
// come, a call costs a comparison and a read of the counter, and only the place in the steps is
// kept up. At the first call that differs it drafts a new layout, and tracks which events are open.
// It takes no lock, since XNNPACK reports under one of its own.
//
// Reading the counter is most of that cost, so an OPERATOR_CALL that only wraps a kernel reads it
// not at all, and takes the kernel's times. The few nanoseconds around the kernel then count
// towards Method::execute, which is framework overhead too.
#pragma once

#include <executorch/runtime/core/event_tracer.h>

#include <array>
#include <memory>
#include <vector>

#include "profiling/run.h"

namespace etprof::internal {

namespace et = executorch::runtime;

// The parts of the interface that carry tensors and allocations, which a trace never holds.
class TimingTracer : public et::EventTracer {
 public:
  using Tensor = executorch::aten::Tensor;
  using Id = et::DelegateDebugIntId;

  void create_event_block(const char*) override {}
  void track_allocation(et::AllocatorID, size_t) final {}
  et::AllocatorID track_allocator(const char*) final { return 0; }
  et::Result<bool> log_evalue(const et::EValue&, et::LoggedEValueType) final { return false; }
  et::Result<bool> log_intermediate_output_delegate(const char*, Id, const Tensor&) final {
    return false;
  }
  et::Result<bool> log_intermediate_output_delegate(const char*, Id, et::ArrayRef<Tensor>) final {
    return false;
  }
  et::Result<bool> log_intermediate_output_delegate(const char*, Id, const int&) final {
    return false;
  }
  et::Result<bool> log_intermediate_output_delegate(const char*, Id, const bool&) final {
    return false;
  }
  et::Result<bool> log_intermediate_output_delegate(const char*, Id, const double&) final {
    return false;
  }
  void set_delegation_intermediate_output_filter(et::EventTracerFilterBase*) final {}
};

// Events outside begin() and end() are ignored.
class Recorder final : public TimingTracer {
 public:
  // Makes room ahead of each run, so that it allocates nothing. Throws std::bad_alloc.
  void reserve(size_t events);

  // A run whose events take more than about `max_bytes` is given up.
  void begin(RunKind kind, int64_t max_bytes) noexcept;
  // Closes the events that a failure or a backend left open.
  void end() noexcept;

  // These describe the run that has ended.
  Instant started() const { return started_; }
  Instant ended() const { return ended_; }
  bool given_up() const { return given_up_; }
  bool has_events() const { return !given_up_ && (!drafting_ || !draft_.events.empty()); }
  // The rest need has_events(). These are the times of the event that spans the run.
  Times outermost() const { return drafting_ ? draft_times_[0] : times_[0]; }
  // Makes the next run expect this one's events. Says whether there was memory for that.
  bool learn() noexcept;
  // The same, and gives the run without its facts, or null.
  Run::Ptr take_run() noexcept;

  // Records the next run into this one if it has the same layout, and else frees it. To free a run
  // that was written long ago, and to allocate another, would miss the cache several times.
  void reuse(Run::Ptr dropped) noexcept;

  et::EventTracerEntry start_profiling(const char* name, et::ChainID chain,
                                       et::DebugHandle instruction) override;
  void end_profiling(et::EventTracerEntry entry) override;
  et::EventTracerEntry start_profiling_delegate(const char* name, Id id) override;
  void end_profiling_delegate(et::EventTracerEntry entry, const void* metadata,
                              size_t size) override;
  void log_profiling_delegate(const char* name, Id id, et_timestamp_t start, et_timestamp_t end,
                              const void* metadata, size_t size) override;

 private:
  // An event's id is its index plus one, so that a blank entry names none.
  static constexpr uint32_t kIgnored = 0;
  static constexpr Step kNoStep{};

  bool prepare_run() noexcept;
  EventKey delegate_key(const char* name, Id id, bool given_times) const;
  [[gnu::noinline]] et::EventTracerEntry start_by_name(const char* name, et::ChainID chain,
                                                       et::DebugHandle instruction);
  et::EventTracerEntry start_by_content(const EventKey& key, const char* name);
  [[gnu::noinline]] uint32_t end_event(int64_t id) noexcept;
  const Step* follow(const EventKey& key, const char* name);
  void set_metadata(uint32_t id, const void* metadata, size_t size) noexcept;

  [[gnu::cold]] bool start_draft() noexcept;
  [[gnu::cold]] uint32_t add_unexpected(EventKey key, const char* name) noexcept;
  [[gnu::cold]] uint32_t end_unexpected(int64_t id, uint64_t now) noexcept;
  void draft_steps(const Step* first, const Step* end);
  void append_to_draft(const EventKey& key, const char* name, const char* constant_name);
  void set_draft_metadata(size_t index, std::string_view metadata);
  void close_open_events();
  void give_up() noexcept;

  // The next step of layouts_[0]. It is kNoStep in a draft, and between runs.
  const Step* step_ = &kNoStep;
  // Those of `run_`.
  Times* times_ = nullptr;
  Counter counter_;
  bool recording_ = false;
  bool drafting_ = false;
  bool given_up_ = false;

  int64_t max_bytes_ = 0;
  Instant started_{};
  Instant ended_{};
  // Null, or of layouts_[0]. Times go straight into it, so that keeping a run copies nothing.
  Run::Ptr run_;
  Layout draft_;
  // One for each event of the draft. An event that is open has an end of 0.
  std::vector<Times> draft_times_;
  uint32_t depth_ = 0;
  // Latest first. More than one, so that a method with branches shares its layouts too.
  std::array<std::shared_ptr<const Layout>, 8> layouts_;
};

}  // namespace etprof::internal
