#include "profiling/recorder.h"

#include <algorithm>
#include <cstring>
#include <new>

#include "base/constant_memory.h"
#include "profiling/etdump_writer.h"

namespace etprof::internal {
namespace {

constexpr size_t kUsualNameBytes = 32;

// Compares field by field. One wide load of a key that was just stored in parts would stall.
inline bool same_key(const EventKey& a, const EventKey& b) {
  return a.chain == b.chain && a.instruction == b.instruction && a.delegate_id == b.delegate_id &&
         a.depth == b.depth && a.naming == b.naming && a.given_times == b.given_times;
}

// ExecuTorch hands an entry back to the tracer that made it, so we choose its contents: the event's
// index plus one, so that a blank entry names no event, and the depth to return to. It is written
// with wide stores, because the caller copies it with wide loads that would otherwise stall.
inline et::EventTracerEntry make_entry(size_t index, uint32_t depth) {
  using TwoWords [[gnu::vector_size(16)]] = uint64_t;
  const TwoWords words[2] = {{index + 1, depth}, {0, 0}};
  et::EventTracerEntry entry;
  static_assert(offsetof(et::EventTracerEntry, event_id) == 0 &&
                offsetof(et::EventTracerEntry, chain_id) == 8 && sizeof entry <= sizeof words);
  std::memcpy(&entry, words, sizeof entry);
  return entry;
}

bool same_events(const Layout& a, const Layout& b) {
  const auto same = [&](const EventShape& x, const EventShape& y) {
    return same_key(x.key, y.key) && std::strcmp(a.name(x), b.name(y)) == 0 &&
           a.metadata(x) == b.metadata(y);
  };
  return a.kind == b.kind &&
         std::equal(a.events.begin(), a.events.end(), b.events.begin(), b.events.end(), same);
}

}  // namespace

void Recorder::reserve(size_t events) {
  if (times_.size() >= events) return;
  // Written once, so that the first run does not pay for page faults inside its events.
  draft_.events.resize(events);
  draft_.text.resize(events * kUsualNameBytes);
  times_.resize(events);
}

void Recorder::begin(RunKind kind, int64_t max_bytes) noexcept {
  const Layout* last = layouts_[0].get();
  if (last && last->kind == kind) {
    expected_ = last->events.data();
    predictions_ = last->predictions.data();
    expected_text_ = last->text.data();
    expected_size_ = last->events.size();
    predicted_size_ = counter_.is_inline() ? expected_size_ : 0;
  }
  draft_.kind = kind;
  max_bytes_ = max_bytes;
  size_ = 0;
  finished_ = 0;
  depth_ = 0;
  drafting_ = given_up_ = false;
  recording_ = true;
  started_ = read_instant(counter_);
}

void Recorder::end() noexcept {
  ended_ = read_instant(counter_);
  recording_ = false;
  stop_predicting();
  if (finished_ < size_ && !given_up_) close_open_events();
}

// Each ends with the event that it started in, or else with the run.
void Recorder::close_open_events() {
  const EventShape* events = drafting_ ? draft_.events.data() : expected_;
  for (size_t i = 0; i < size_; ++i) {
    if (times_[i].end != 0 || events[i].key.given_times) continue;
    size_t after_parent = i;
    while (after_parent > 0 && events[after_parent - 1].key.depth >= events[i].key.depth) {
      --after_parent;
    }
    times_[i].end = after_parent > 0 ? times_[after_parent - 1].end : ended_.ticks;
    if (times_[i].start == kTimedByKernel) start_without_kernel(i);
  }
}

const std::shared_ptr<const Layout>& Recorder::layout() {
  if (!drafting_ && size_ == layouts_[0]->events.size()) return layouts_[0];
  start_draft();
  auto known = std::find_if(layouts_.begin(), layouts_.end(), [&](const auto& other) {
    return other && same_events(*other, draft_);
  });
  if (known == layouts_.end()) *--known = freeze(draft_);
  std::rotate(layouts_.begin(), known, known + 1);
  return layouts_[0];
}

// Names are compared by content: XNNPACK passes a temporary, whose address says nothing.
inline size_t Recorder::add(const EventKey& key, const char* name) {
  const size_t index = size_;
  if (__builtin_expect(index < expected_size_ && same_key(key, expected_[index].key) &&
                           std::strcmp(name, expected_text_ + expected_[index].name_at) == 0,
                       true)) {
    return size_++;
  }
  return add_unexpected(key, name);
}

inline et::EventTracerEntry Recorder::open(size_t index, uint64_t start) {
  times_[index] = {start, 0};
  return make_entry(index, depth_++);
}

inline et::EventTracerEntry Recorder::open_now(size_t index) {
  return index == kIgnored ? et::EventTracerEntry{} : open(index, counter_.read());
}

// Nearly every event comes this way, so it is kept free of calls and of saved registers.
et::EventTracerEntry Recorder::start_profiling(const char* name, et::ChainID chain,
                                               et::DebugHandle instruction) {
  if (__builtin_expect(size_ < predicted_size_ && chain == et::kUnsetChainId, true)) {
    const Prediction& event = predictions_[size_];
    if (__builtin_expect(name == event.name && chain_id_ == event.chain &&
                             static_cast<int32_t>(debug_handle_) == event.instruction &&
                             depth_ == event.depth,
                         true)) {
      return open(size_++, event.wraps_kernel ? kTimedByKernel : Counter::read_inline());
    }
  }
  return start_by_content(name, chain, instruction);
}

et::EventTracerEntry Recorder::start_by_content(const char* name, et::ChainID chain,
                                                et::DebugHandle instruction) {
  if (chain == et::kUnsetChainId) {
    chain = chain_id_;
    instruction = debug_handle_;
  }
  return open_now(add({chain, static_cast<int32_t>(instruction), -1, depth_, Naming::kName, false},
                      name ? name : ""));
}

// A backend may end its events out of order, twice or never, or pass an entry that no start gave.
inline size_t Recorder::close(const et::EventTracerEntry& entry) {
  const size_t index = static_cast<size_t>(entry.event_id) - 1;
  if (!recording_ || index >= size_ || times_[index].end != 0) return kIgnored;
  ++finished_;
  depth_ = std::min(depth_, static_cast<uint32_t>(entry.chain_id));
  Times* const times = &times_[index];
  if (times->start != kTimedByKernel) {
    if (__builtin_expect(!counter_.is_inline(), false)) return close_with_calls(index);
    times->end = counter_.read();
  } else if (__builtin_expect(!drafting_ && size_ == index + 2 && times[1].end != 0, true)) {
    times->end = times[1].end;  // This marks it as closed. A run keeps only the kernel's times.
  } else {
    return close_with_calls(index);
  }
  return index;
}

// The rare cases of close(), apart so that the usual ones save no registers.
size_t Recorder::close_with_calls(size_t index) {
  times_[index].end = counter_.read();
  if (times_[index].start == kTimedByKernel) start_without_kernel(index);
  return index;
}

// For an OPERATOR_CALL that has ended, and did not hold just the kernel that was expected.
void Recorder::start_without_kernel(size_t index) {
  const EventShape* events = drafting_ ? draft_.events.data() : expected_;
  times_[index].start = times_[index].end;
  for (size_t i = index + 1; i < size_ && events[i].key.depth > events[index].key.depth; ++i) {
    if (events[i].key.given_times || times_[i].start == kTimedByKernel) continue;
    times_[index].start = times_[i].start;
    return;
  }
}

void Recorder::end_profiling(et::EventTracerEntry entry) { close(entry); }

EventKey Recorder::delegate_key(const char* name, Id id, bool given_times) const {
  return {chain_id_,
          static_cast<int32_t>(debug_handle_),
          name ? -1 : id,
          depth_,
          name ? Naming::kDelegateString : Naming::kDelegateInt,
          given_times};
}

et::EventTracerEntry Recorder::start_profiling_delegate(const char* name, Id id) {
  return open_now(add(delegate_key(name, id, false), name ? name : ""));
}

void Recorder::end_profiling_delegate(et::EventTracerEntry entry, const void* metadata,
                                      size_t size) {
  set_metadata(close(entry), metadata, size);
}

void Recorder::log_profiling_delegate(const char* name, Id id, et_timestamp_t start,
                                      et_timestamp_t end, const void* metadata, size_t size) {
  const size_t index = add(delegate_key(name, id, true), name ? name : "");
  if (index == kIgnored) return;
  ++finished_;
  times_[index] = {start, end};
  set_metadata(index, metadata, size);
}

size_t Recorder::add_unexpected(EventKey key, const char* name) noexcept {
  if (!recording_) return kIgnored;
  try {
    start_draft();
    append_to_draft(key, name, key.naming == Naming::kName && is_constant(name) ? name : nullptr);
    if (times_.size() == size_) times_.resize(2 * size_ + 1);
  } catch (const std::bad_alloc&) {
    give_up();
  }
  return recording_ ? size_++ : kIgnored;
}

void Recorder::set_metadata(size_t index, const void* metadata, size_t size) noexcept {
  if (!recording_ || index >= size_) return;
  const std::string_view bytes(static_cast<const char*>(metadata), metadata ? size : 0);
  if (!drafting_ && bytes == layouts_[0]->metadata(expected_[index])) return;
  try {
    start_draft();
    set_draft_metadata(index, bytes);
  } catch (const std::bad_alloc&) {
    give_up();
  }
}

// Begins with the events that did come as expected.
void Recorder::start_draft() {
  if (drafting_) return;
  drafting_ = true;
  stop_predicting();
  draft_.events.clear();
  draft_.text.clear();
  for (size_t i = 0; i < size_; ++i) {
    append_to_draft(expected_[i].key, layouts_[0]->name(expected_[i]), expected_[i].constant_name);
    set_draft_metadata(i, layouts_[0]->metadata(expected_[i]));
  }
}

void Recorder::append_to_draft(const EventKey& key, const char* name, const char* constant_name) {
  draft_.events.push_back({key, static_cast<uint32_t>(draft_.text.size()), 0, 0, constant_name});
  draft_.text.append(name, std::strlen(name) + 1);
  if (draft_.events.size() * kEventBytes + draft_.text.size() > static_cast<size_t>(max_bytes_)) {
    give_up();
  }
}

void Recorder::set_draft_metadata(size_t index, std::string_view metadata) {
  if (draft_.text.size() + metadata.size() > static_cast<size_t>(max_bytes_)) return give_up();
  draft_.events[index].metadata_at = static_cast<uint32_t>(draft_.text.size());
  draft_.events[index].metadata_size = static_cast<uint32_t>(metadata.size());
  draft_.text += metadata;
}

void Recorder::give_up() noexcept {
  given_up_ = true;
  recording_ = false;
  stop_predicting();
}

}  // namespace etprof::internal
