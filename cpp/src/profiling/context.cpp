#include "profiling/context.h"

#include <algorithm>
#include <atomic>
#include <iterator>
#include <new>

#include "base/scope_exit.h"
#include "base/text.h"
#include "etprof/profiler.h"

namespace etprof {
namespace internal {
namespace {

constexpr int kCountBits = 48;

std::atomic<int8_t> current_thermal_status = -1;
std::atomic<int8_t> current_battery_saver = -1;

// docs/trace-format.md defines the buckets.
uint64_t bucket_of(uint64_t ns) {
  const int shift = std::max(0, 63 - __builtin_clzll(ns | 1) - trailer::kHistogramBits);
  return (static_cast<uint64_t>(shift) << trailer::kHistogramBits) + (ns >> shift);
}

int8_t choice_or_unknown(int32_t value, size_t choices) {
  return static_cast<size_t>(value) < choices ? static_cast<int8_t>(value) : -1;
}

trailer::Shapes unpack_shapes(const std::vector<int32_t>& numbers) {
  trailer::Shapes shapes;
  if (numbers.empty()) return shapes;
  shapes.emplace(numbers[0]);
  const int32_t* at = numbers.data() + 1;
  for (auto& shape : *shapes) {
    const int32_t rank = *at++;
    if (rank == Circumstances::kNoTensor) continue;
    shape.emplace(at, at + rank);
    at += rank;
  }
  return shapes;
}

}  // namespace

PhoneState phone_state() {
  return {current_thermal_status.load(std::memory_order_relaxed),
          current_battery_saver.load(std::memory_order_relaxed)};
}

CallerMarks& caller_marks() {
  static thread_local CallerMarks marks;
  return marks;
}

bool RunCounts::count(const Outcome& outcome, int64_t& room) noexcept {
  if (outcome.failed) {
    ++failed_;
    return true;
  }
  if (outcome.first) {
    ++first_runs_;
    first_total_ns_ += outcome.ns;
    return true;
  }
  const uint64_t bucket = bucket_of(outcome.ns);
  const auto holds_it = [&] {
    return last_ < cells_.size() && cells_[last_] >> kCountBits == bucket;
  };
  // Usual times fill their buckets with no gaps, so this mostly saves the search.
  if (last_ < cells_.size()) last_ += bucket - (cells_[last_] >> kCountBits);
  if (!holds_it()) {
    const auto place = std::lower_bound(cells_.begin(), cells_.end(), bucket << kCountBits);
    last_ = place - cells_.begin();
    if (!holds_it()) {
      if (room < kBytesPerBucket) return false;
      try {
        cells_.insert(place, bucket << kCountBits);
      } catch (const std::bad_alloc&) {
        return false;
      }
      room -= kBytesPerBucket;
    }
  }
  ++cells_[last_];
  total_ns_ += outcome.ns;
  min_ns_ = std::min(min_ns_, outcome.ns);
  max_ns_ = std::max(max_ns_, outcome.ns);
  return true;
}

void RunCounts::describe(trailer::Context& context) const {
  for (const uint64_t cell : cells_) {
    context.buckets.push_back(static_cast<int64_t>(cell >> kCountBits));
    context.counts.push_back(static_cast<int64_t>(cell & ((uint64_t{1} << kCountBits) - 1)));
  }
  context.total_ns = total_ns_;
  context.min_ns = std::min(min_ns_, max_ns_);
  context.max_ns = max_ns_;
  context.first_runs = first_runs_;
  context.first_total_ns = first_total_ns_;
  context.failed = failed_;
  context.dropped = dropped;
}

trailer::Context describe_context(int32_t method, const Circumstances& circumstances,
                                  const RunCounts& counts) {
  trailer::Context context;
  context.method = method;
  context.tag = circumstances.tag;
  context.shapes = unpack_shapes(circumstances.shapes);
  const auto [thermal, saver] = circumstances.state;
  if (thermal >= 0) context.thermal_status = trailer::kThermalStatus[thermal];
  if (saver >= 0) context.battery_saver = trailer::kBatterySaver[saver];
  context.overflow = circumstances.overflow;
  counts.describe(context);
  return context;
}

}  // namespace internal

void profiler::set_tag(std::string_view tag) noexcept {
  internal::CallerMarks& marks = internal::caller_marks();
  size_t size = std::min(tag.size(), sizeof marks.tag_bytes);
  while (size > 0 && size < tag.size() && (tag[size] & 0xC0) == 0x80) --size;  // Whole characters.
  marks.tag_size = tag.copy(marks.tag_bytes, size);
  internal::make_valid_utf8(marks.tag_bytes, size);
}

void profiler::set_position(int64_t position) noexcept {
  internal::caller_marks().position = std::max<int64_t>(position, -1);
}

void profiler::with_tag(std::string_view tag, int64_t position, const std::function<void()>& run) {
  const internal::CallerMarks own = internal::caller_marks();
  const internal::ScopeExit restore([&] { internal::caller_marks() = own; });
  set_tag(tag);
  set_position(position);
  run();
}

void profiler::set_phone_state(int32_t thermal_status, int32_t battery_saver) noexcept {
  using namespace internal;
  current_thermal_status = choice_or_unknown(thermal_status, std::size(trailer::kThermalStatus));
  current_battery_saver = choice_or_unknown(battery_saver, std::size(trailer::kBatterySaver));
}

}  // namespace etprof
