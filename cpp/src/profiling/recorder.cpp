#include "profiling/recorder.h"

#include <algorithm>
#include <cstring>
#include <new>
#include <utility>

#include "base/constant_memory.h"
#include "profiling/etdump_writer.h"

namespace etprof::internal {
namespace {

constexpr size_t kUsualNameBytes = 32;

// Leaves out the depth. Compares field by field, since one wide load of a key that was just stored
// in parts would stall.
inline bool same_key(const EventKey& a, const EventKey& b) {
  return a.chain == b.chain && a.instruction == b.instruction && a.delegate_id == b.delegate_id &&
         a.naming == b.naming && a.given_times == b.given_times;
}

// ExecuTorch hands an entry back to the tracer that made it, so we choose its contents. It is
// written with wide stores, because the caller copies it with wide loads that would otherwise
// stall.
inline et::EventTracerEntry make_entry(uint32_t id) {
  using FourWords [[gnu::vector_size(16)]] = uint32_t;
  const FourWords words = {id, 0, 0, 0};
  et::EventTracerEntry entry;
  static_assert(offsetof(et::EventTracerEntry, event_id) == 0 && sizeof entry == 2 * sizeof words);
  std::memcpy(&entry, &words, sizeof words);
  std::memcpy(reinterpret_cast<char*>(&entry) + sizeof words, &words, sizeof words);
  return entry;
}

bool same_events(const Layout& a, const Layout& b) {
  const auto same = [&](const EventShape& x, const EventShape& y) {
    return same_key(x.key, y.key) && x.key.depth == y.key.depth &&
           std::strcmp(a.name(x), b.name(y)) == 0 && a.metadata(x) == b.metadata(y);
  };
  return a.kind == b.kind &&
         std::equal(a.events.begin(), a.events.end(), b.events.begin(), b.events.end(), same);
}

}  // namespace

// A run that nobody took is used again.
bool Recorder::prepare_run() noexcept {
  try {
    if (!run_) run_ = Run::create(layouts_[0]);
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

void Recorder::reserve(size_t events) {
  if (layouts_[0]) prepare_run();
  if (draft_times_.size() >= events) return;
  // Written once, so that the first run does not pay for page faults inside its events.
  draft_.events.resize(events);
  draft_.text.resize(events * kUsualNameBytes);
  draft_times_.resize(events);
}

void Recorder::begin(RunKind kind, int64_t max_bytes) noexcept {
  draft_.kind = kind;
  max_bytes_ = max_bytes;
  drafting_ = given_up_ = false;
  recording_ = true;
  if (run_ && layouts_[0]->kind == kind) {
    times_ = run_->times();
    step_ = layouts_[0]->steps.data();
  } else {
    start_draft();
  }
  started_ = read_instant(counter_);
}

void Recorder::end() noexcept {
  ended_ = read_instant(counter_);
  if ((drafting_ || step_->call != Step::kStop) && start_draft()) close_open_events();
  recording_ = false;
  step_ = &kNoStep;
}

bool Recorder::learn() noexcept {
  if (!drafting_) return true;
  auto known = std::find_if(layouts_.begin(), layouts_.end(), [&](const auto& other) {
    return other && same_events(*other, draft_);
  });
  try {
    if (known == layouts_.end()) *--known = freeze(draft_);
  } catch (const std::bad_alloc&) {
    return false;
  }
  if (known != layouts_.begin()) run_.reset();
  std::rotate(layouts_.begin(), known, known + 1);
  return true;
}

Run::Ptr Recorder::take_run() noexcept {
  if (drafting_) {
    if (!learn() || !prepare_run()) return nullptr;
    for (const Step& step : layouts_[0]->steps) {
      if (step.is_timed()) run_->times()[step.times] = draft_times_[step.id - 1];
    }
  }
  return std::move(run_);
}

void Recorder::reuse(Run::Ptr dropped) noexcept {
  if (dropped && dropped->layout == layouts_[0]) run_ = std::move(dropped);
}

// Nearly every event comes through these two, so they are kept free of calls.
et::EventTracerEntry Recorder::start_profiling(const char* name, et::ChainID chain,
                                               et::DebugHandle instruction) {
  const Step& step = *step_;
  if (__builtin_expect(name == step.name && chain == et::kUnsetChainId, true)) {
    // A kernel belongs to the instruction that its OPERATOR_CALL has just been checked for.
    if (step.is_timed()) {
      times_[step_++->times].start = Counter::read_inline();
      return make_entry(step.id);
    }
    if (__builtin_expect(chain_id_ == 0 && static_cast<int32_t>(debug_handle_) == step.instruction,
                         true)) {
      return make_entry(step_++->id);
    }
  }
  return start_by_name(name, chain, instruction);
}

void Recorder::end_profiling(et::EventTracerEntry entry) {
  const Step& step = *step_;
  if (__builtin_expect(entry.event_id == step.id, true)) {
    if (step.call == Step::kEnd && step.read == Step::kInline) {
      times_[step_++->times].end = Counter::read_inline();
      return;
    }
    if (__builtin_expect(step.call == Step::kEnd && step.read == Step::kNone, true)) {
      ++step_;
      return;
    }
  }
  end_event(entry.event_id);
}

et::EventTracerEntry Recorder::start_by_name(const char* name, et::ChainID chain,
                                             et::DebugHandle instruction) {
  if (chain == et::kUnsetChainId) {
    chain = chain_id_;
    instruction = debug_handle_;
  }
  return start_by_content({chain, static_cast<int32_t>(instruction), -1, 0, Naming::kName, false},
                          name ? name : "");
}

// Takes the next step if it is this event's. Names are compared by content: XNNPACK passes a
// temporary, whose address says nothing.
inline const Step* Recorder::follow(const EventKey& key, const char* name) {
  if (step_->call != (key.given_times ? Step::kLog : Step::kStart)) return nullptr;
  const Layout& layout = *layouts_[0];
  const EventShape& expected = layout.events[step_->id - 1];
  const bool is_it = same_key(key, expected.key) && (name == expected.constant_name ||
                                                     std::strcmp(name, layout.name(expected)) == 0);
  return is_it ? step_++ : nullptr;
}

et::EventTracerEntry Recorder::start_by_content(const EventKey& key, const char* name) {
  if (const Step* step = follow(key, name)) {
    if (step->is_timed()) times_[step->times].start = counter_.read();
    return make_entry(step->id);
  }
  const uint32_t id = add_unexpected(key, name);
  if (id != kIgnored) draft_times_[id - 1] = {counter_.read(), 0};
  return make_entry(id);
}

uint32_t Recorder::end_event(int64_t id) noexcept {
  const Step& step = *step_;
  if (step.call != Step::kEnd || id != step.id) return end_unexpected(id, counter_.read());
  ++step_;
  if (step.is_timed()) times_[step.times].end = counter_.read();
  return step.id;
}

EventKey Recorder::delegate_key(const char* name, Id id, bool given_times) const {
  return {chain_id_,
          static_cast<int32_t>(debug_handle_),
          name ? -1 : id,
          0,
          name ? Naming::kDelegateString : Naming::kDelegateInt,
          given_times};
}

et::EventTracerEntry Recorder::start_profiling_delegate(const char* name, Id id) {
  return start_by_content(delegate_key(name, id, false), name ? name : "");
}

void Recorder::end_profiling_delegate(et::EventTracerEntry entry, const void* metadata,
                                      size_t size) {
  set_metadata(end_event(entry.event_id), metadata, size);
}

void Recorder::log_profiling_delegate(const char* name, Id id, et_timestamp_t start,
                                      et_timestamp_t end, const void* metadata, size_t size) {
  const EventKey key = delegate_key(name, id, true);
  if (!name) name = "";
  if (const Step* step = follow(key, name)) {
    times_[step->times] = {start, end};
    set_metadata(step->id, metadata, size);
  } else if (const uint32_t added = add_unexpected(key, name); added != kIgnored) {
    draft_times_[added - 1] = {start, end};
    set_metadata(added, metadata, size);
  }
}

void Recorder::set_metadata(uint32_t id, const void* metadata, size_t size) noexcept {
  if (id == kIgnored) return;
  const std::string_view bytes(static_cast<const char*>(metadata), metadata ? size : 0);
  if (!drafting_ && bytes == layouts_[0]->metadata(layouts_[0]->events[id - 1])) return;
  try {
    if (start_draft()) set_draft_metadata(id - 1, bytes);
  } catch (const std::bad_alloc&) {
    give_up();
  }
}

// Says whether there is a draft to add to. It begins with the steps that did come as expected.
bool Recorder::start_draft() noexcept {
  if (!recording_ || drafting_) return recording_;
  drafting_ = true;
  draft_.events.clear();
  draft_.text.clear();
  depth_ = 0;
  const Step* const reached = std::exchange(step_, &kNoStep);
  try {
    if (reached != &kNoStep) draft_steps(layouts_[0]->steps.data(), reached);
  } catch (const std::bad_alloc&) {
    give_up();
  }
  return recording_;
}

void Recorder::draft_steps(const Step* first, const Step* end) {
  const Layout& layout = *layouts_[0];
  for (const Step* step = first; step != end; ++step) {
    const size_t index = step->id - 1;
    const EventShape& event = layout.events[index];
    if (step->call != Step::kEnd) {
      append_to_draft(event.key, layout.name(event), event.constant_name);
      // An OPERATOR_CALL whose kernel has not come has no start yet.
      const bool has_start = step->is_timed() || step + 1 != end;
      draft_times_[index] = {has_start ? times_[step->times].start : counter_.read(), 0};
    }
    if (step->call != Step::kStart) {
      draft_times_[index].end = times_[step->times].end;
      set_draft_metadata(index, layout.metadata(event));
    }
    depth_ = event.key.depth + (step->call == Step::kStart);
  }
}

uint32_t Recorder::add_unexpected(EventKey key, const char* name) noexcept {
  if (!start_draft()) return kIgnored;
  key.depth = depth_;
  depth_ += !key.given_times;
  try {
    append_to_draft(key, name, key.naming == Naming::kName && is_constant(name) ? name : nullptr);
    if (draft_times_.size() < draft_.events.size()) draft_times_.resize(2 * draft_.events.size());
  } catch (const std::bad_alloc&) {
    give_up();
  }
  return recording_ ? static_cast<uint32_t>(draft_.events.size()) : kIgnored;
}

// A backend may end its events out of order, twice or never, or pass an entry that no start gave.
uint32_t Recorder::end_unexpected(int64_t id, uint64_t now) noexcept {
  const uint64_t index = static_cast<uint64_t>(id) - 1;
  if (!start_draft() || index >= draft_.events.size()) return kIgnored;
  const EventKey& key = draft_.events[index].key;
  Times& times = draft_times_[index];
  if (key.given_times || times.end != 0) return kIgnored;
  depth_ = std::min(depth_, key.depth);
  times = {std::min(times.start, now), now};
  return static_cast<uint32_t>(id);
}

// Each ends with the event that it started in, or else with the run.
void Recorder::close_open_events() {
  const std::vector<EventShape>& events = draft_.events;
  for (size_t i = 0; i < events.size(); ++i) {
    if (draft_times_[i].end != 0 || events[i].key.given_times) continue;
    size_t after_parent = i;
    while (after_parent > 0 && events[after_parent - 1].key.depth >= events[i].key.depth) {
      --after_parent;
    }
    draft_times_[i].end = after_parent > 0 ? draft_times_[after_parent - 1].end : ended_.ticks;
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
  step_ = &kNoStep;
}

}  // namespace etprof::internal
