#include "profiling/contents.h"

#include <algorithm>
#include <atomic>
#include <cinttypes>
#include <new>

#include "base/system.h"
#include "base/text.h"

namespace etprof::internal {
namespace {

// The larger of the bytes in memory and in a file.
int64_t bytes_of(const Origin& origin) {
  return 256 + static_cast<int64_t>(json_string(origin.model + origin.method).size());
}

int64_t bytes_of(const Circumstances& circumstances) {
  const size_t tag = json_string(circumstances.tag).size();
  return 400 + static_cast<int64_t>(tag + 12 * circumstances.shapes.size());
}

// With a histogram of times that lie up to sixteen times apart.
constexpr int64_t kBytesOfGrownContext = 512 + 128 * RunCounts::kBytesPerBucket;

int64_t next_number() {
  static std::atomic<int64_t> last;
  return ++last;
}

}  // namespace

std::string random_id() {
  return format("%016" PRIx64 "%016" PRIx64, random_bits(), random_bits());
}

// Contexts get a quarter of the room.
Contents::Contents(int64_t room)
    : number_(next_number()),
      id_(random_id()),
      room_(room),
      most_contexts_(
          std::clamp<int64_t>(room / 4 / kBytesOfGrownContext, 0, trailer::kMaxContexts)),
      free_(room) {}

ContextEntry* Contents::count(RunSource& source, const Outcome& outcome) noexcept {
  try {
    MethodEntry& method = method_of(source);
    if (!source.context) source.context = find_or_add_context(method, source.circumstances);
    if (source.context && source.context->counts.count(outcome, free_)) return source.context;
  } catch (const std::bad_alloc&) {
  }
  ++uncounted_;
  return nullptr;
}

void Contents::count_dropped(ContextEntry* context) {
  ++never_held_;
  if (context) ++context->counts.dropped;
}

const char* Contents::keep_inference(ContextEntry* context, const Outcome& outcome,
                                     Run::Ptr& run) noexcept {
  if (!context) return run->layout->run_bytes > free_ ? kRunTooLarge : kNoMemoryForRun;
  if (context->method < 0) return kNoRoomForMethod;
  run->method = context->method;
  run->context = context->index;
  return enqueue(outcome.first || outcome.failed ? context->unusual : context->usual, run);
}

const char* Contents::keep_load(RunSource& source, Run::Ptr& run) noexcept {
  try {
    run->method = method_of(source).index;
  } catch (const std::bad_alloc&) {
    return kNoMemoryForRun;
  }
  return run->method < 0 ? kNoRoomForMethod : enqueue(loads_, run);
}

const char* Contents::enqueue(RunQueue& queue, Run::Ptr& run) noexcept {
  if (run->layout->shared_bytes + run->layout->run_bytes > free_) return kRunTooLarge;
  return queues_.push(queue, run) ? nullptr : kNoMemoryForRun;
}

MethodEntry& Contents::method_of(RunSource& source) {
  if (source.contents_number != number_) {
    source.context = nullptr;
    source.method = &find_or_add_method(source.origin);
    source.contents_number = number_;
  }
  return *source.method;
}

// Methods get half of the room. An app may load one model from ever new temporary names: when half
// of that, or of their number, is used, a further name shares the entry of the model's first.
MethodEntry& Contents::find_or_add_method(const Origin& origin) {
  MethodEntry* same_model = nullptr;
  for (const auto& entry : methods_) {
    const Origin& known = entry->origin;
    if (known.fingerprint != origin.fingerprint || known.method != origin.method ||
        known.threads != origin.threads) {
      continue;
    }
    if (known.model == origin.model) return *entry;
    if (!same_model) same_model = entry.get();
  }
  const int64_t bytes = bytes_of(origin), used = room_ - free_ + bytes;
  if (same_model && (methods_.size() >= trailer::kMaxMethods / 2 || used > room_ / 4)) {
    return *same_model;
  }
  if (methods_.size() == trailer::kMaxMethods || used > room_ / 2) return unlisted_;
  const auto index = static_cast<int32_t>(methods_.size());
  methods_.push_back(std::make_unique<MethodEntry>(MethodEntry{index, origin, {}}));
  free_ -= bytes;
  return *methods_.back();
}

ContextEntry* Contents::find_or_add_context(MethodEntry& method,
                                            const Circumstances& circumstances) {
  if (method.index >= 0) {
    const size_t count = free_ > room_ / 2 ? contexts_.size() : SIZE_MAX;
    const bool may_add = method.contexts.empty() || count < most_contexts_;
    if (auto* exact = context_if(may_add, method, circumstances)) return exact;
    const Circumstances by_tag{circumstances.tag, {}, circumstances.state, true};
    if (auto* pooled = context_if(count <= most_contexts_ * 5 / 4, method, by_tag)) return pooled;
  }
  return context_if(true, method, {{}, {}, {}, true});
}

ContextEntry* Contents::context_if(bool may_add, MethodEntry& method,
                                   const Circumstances& circumstances) {
  const auto known = method.contexts.find(circumstances);
  if (known != method.contexts.end()) return &known->second;
  if (!may_add) return nullptr;
  const int64_t bytes = bytes_of(circumstances);
  if (bytes > free_) return nullptr;
  if (contexts_.size() == contexts_.capacity()) contexts_.reserve(2 * contexts_.size() + 4);
  auto& [key, context] = *method.contexts.try_emplace(circumstances).first;
  context.index = static_cast<int32_t>(contexts_.size());
  context.method = method.index;
  context.circumstances = &key;
  context.usual.dropped = context.unusual.dropped = &context.counts.dropped;
  contexts_.push_back(&context);
  free_ -= bytes;
  return &context;
}

Snapshot Contents::snapshot() const {
  Snapshot snapshot{&id_, dropped(), uncounted_, {}, {}, loads_.runs};
  snapshot.methods.reserve(methods_.size());
  for (const auto& method : methods_) snapshot.methods.push_back(&method->origin);
  snapshot.contexts.reserve(contexts_.size());
  for (const ContextEntry* context : contexts_) {
    snapshot.contexts.push_back(
        {context, context->counts, context->usual.runs, context->unusual.runs});
  }
  return snapshot;
}

}  // namespace etprof::internal
