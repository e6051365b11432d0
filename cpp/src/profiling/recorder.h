// ExecuTorch's event tracer, for one method. It expects the events of the run before: while they
// come, an event costs a comparison, two reads of the counter and two stores. At the first one that
// differs it starts a new layout. It takes no lock, since XNNPACK reports under one of its own.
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
  // Makes room ahead of a run, so that it allocates nothing. Throws std::bad_alloc.
  void reserve(size_t events);

  // A run whose events take more than about `max_bytes` is given up.
  void begin(RunKind kind, int64_t max_bytes) noexcept;
  // Closes the events that a failure or a backend left open.
  void end() noexcept;

  // These describe the run that has ended.
  Instant started() const { return started_; }
  Instant ended() const { return ended_; }
  bool given_up() const { return given_up_; }
  size_t size() const { return size_; }
  const Times* times() const { return times_.data(); }
  // Needs a run with events that was not given up. Throws std::bad_alloc.
  const std::shared_ptr<const Layout>& layout();

  et::EventTracerEntry start_profiling(const char* name, et::ChainID chain,
                                       et::DebugHandle instruction) override;
  void end_profiling(et::EventTracerEntry entry) override;
  et::EventTracerEntry start_profiling_delegate(const char* name, Id id) override;
  void end_profiling_delegate(et::EventTracerEntry entry, const void* metadata,
                              size_t size) override;
  void log_profiling_delegate(const char* name, Id id, et_timestamp_t start, et_timestamp_t end,
                              const void* metadata, size_t size) override;

 private:
  static constexpr size_t kIgnored = SIZE_MAX;
  // Stands for the start of an open event that wraps a kernel. The counter never reads 0.
  static constexpr uint64_t kTimedByKernel = 0;

  EventKey delegate_key(const char* name, Id id, bool given_times) const;
  [[gnu::noinline]] et::EventTracerEntry start_by_content(const char* name, et::ChainID chain,
                                                          et::DebugHandle instruction);
  et::EventTracerEntry open(size_t index, uint64_t start);
  et::EventTracerEntry open_now(size_t index);
  size_t close(const et::EventTracerEntry& entry);
  [[gnu::noinline]] size_t close_with_calls(size_t index);
  [[gnu::cold]] void start_without_kernel(size_t index);
  void close_open_events();
  size_t add(const EventKey& key, const char* name);
  [[gnu::cold]] size_t add_unexpected(EventKey key, const char* name) noexcept;
  void set_metadata(size_t index, const void* metadata, size_t size) noexcept;
  void stop_predicting() { expected_size_ = predicted_size_ = 0; }
  void start_draft();
  void append_to_draft(const EventKey& key, const char* name, const char* constant_name);
  void set_draft_metadata(size_t index, std::string_view metadata);
  void give_up() noexcept;

  // The prediction, from layouts_[0]. `expected_size_` is 0 once it has failed, and between runs.
  const EventShape* expected_ = nullptr;
  const Prediction* predictions_ = nullptr;
  const char* expected_text_ = nullptr;
  size_t expected_size_ = 0;
  // The same, but 0 too if reading the counter takes a call.
  size_t predicted_size_ = 0;
  size_t size_ = 0;
  size_t finished_ = 0;
  uint32_t depth_ = 0;
  bool recording_ = false;
  bool drafting_ = false;
  bool given_up_ = false;
  Counter counter_;
  std::vector<Times> times_;

  int64_t max_bytes_ = 0;
  Instant started_{};
  Instant ended_{};
  Layout draft_;
  // Latest first. More than one, so that a method with branches shares its layouts too.
  std::array<std::shared_ptr<const Layout>, 8> layouts_;
};

}  // namespace etprof::internal
