#include "profiling/method_profile.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/scope_exit.h"
#include "base/system.h"
#include "profiling/tracer_swap.h"

namespace etprof::internal {
namespace {

// The thread's CPU time takes two system calls, about a microsecond. It is read only for a method
// whose last run was long enough to hide that.
constexpr int64_t kShortestRunWithCpuTime = 200'000;

// Room for the events that delegates add, which a method does not declare.
constexpr size_t kSpareEvents = 1024;

}  // namespace

MethodProfile::MethodProfile(Origin origin) : random_state_(random_bits()) {
  source_.origin = std::move(origin);
  source_.circumstances.tag.reserve(trailer::kMaxTagBytes);
}

et::Error MethodProfile::load(Work load_method) {
  return skips() ? load_method(nullptr) : sample(RunKind::kLoad, -1, true, load_method);
}

void MethodProfile::adopt(et::Method& method) {
  set_tracer(method, nullptr);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"  // They are marked as experimental.
  instructions_ = method.method_meta().num_instructions();
  size_t numbers = method.inputs_size();
  for (size_t i = 0; i < method.inputs_size(); ++i) {
    const et::EValue& input = method.mutable_input(i);
    inputs_.push_back(input.isTensor() ? input.toTensor().unsafeGetTensorImpl() : nullptr);
    if (inputs_.back()) numbers += inputs_.back()->dim();
  }
#pragma GCC diagnostic pop
  shape_numbers_ = numbers <= trailer::kMaxShapeNumbers ? numbers + 1 : 0;
  source_.circumstances.shapes.reserve(shape_numbers_);
}

void MethodProfile::refused(et::Error error) {
  if (!skips()) sample(RunKind::kInference, runs_, false, [&](et::EventTracer*) { return error; });
}

et::Error MethodProfile::execute_sampled(et::Method& method) {
  return sample(RunKind::kInference, runs_ - 1, true, [&](et::EventTracer* tracer) {
    set_tracer(method, tracer);
    const ScopeExit detach([&] { set_tracer(method, nullptr); });
    return method.execute();
  });
}

// Says whether a capture is recording and has room for this model's runs.
bool MethodProfile::follow_capture() {
  // The switch may have flipped since skips() read it, and "off" equals the number of no capture.
  const int64_t number = recording_capture.load(std::memory_order_relaxed);
  if (number == 0) return false;
  if (number != capture_number_) {
    auto capture = current_capture();
    const bool is_wanted = capture->wants(source_.origin);
    try {
      source_.quota = is_wanted ? capture->quota_of(source_.origin) : nullptr;
    } catch (const std::bad_alloc&) {
      return false;
    }
    capture_ = std::move(capture);
    capture_number_ = capture_->number();
    journal_ = is_wanted ? capture_->journal() : nullptr;
    runs_to_note_ = is_wanted ? draw_gap() : UINT64_MAX;
    runs_to_skip_ = journal_ ? 0 : runs_to_note_;
  }
  return !source_.quota || source_.quota->left.load(std::memory_order_relaxed) > 0;
}

bool MethodProfile::is_sampled() {
  uint64_t& gap = journal_ ? runs_to_note_ : runs_to_skip_;
  if (gap > 0) {
    --gap;
    return false;
  }
  gap = draw_gap();
  return true;
}

// How many runs pass before the next sampled one. Drawing that gap, which is geometric, equals a
// coin toss for each run, but leaves the runs in between only a count to lower.
uint64_t MethodProfile::draw_gap() {
  const double rate = capture_->options().sample_rate;
  if (rate >= 1) return 0;
  if (rate <= 0) return UINT64_MAX;
  // Knuth's linear congruential generator, whose high bits are the good ones.
  random_state_ = random_state_ * 6364136223846793005u + 1442695040888963407u;
  const double uniform = static_cast<double>((random_state_ >> 11) + 1) * 0x1p-53;
  return static_cast<uint64_t>(std::min(std::log(uniform) / std::log1p(-rate), 1e18));
}

bool MethodProfile::prepare_recorder(RunKind kind) {
  try {
    recorder_.reserve(kind == RunKind::kLoad ? 16 : 2 * instructions_ + kSpareEvents);
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

et::Error MethodProfile::sample(RunKind kind, int64_t sequence, bool with_events, Work work) {
  if (!follow_capture()) return work(nullptr);
  if (is_sampled()) {
    return capture_->check_recording() ? record(kind, sequence, with_events, work) : work(nullptr);
  }
  if (!journal_) return work(nullptr);
  char* const slot = note_start(kind, with_events);
  const ScopeExit note_end([&] { Journal::end(slot); });
  return work(nullptr);
}

// Gives the run's slot in the journal, or null.
char* MethodProfile::note_start(RunKind kind, bool with_events) {
  if (kind != RunKind::kInference) return nullptr;
  // The inputs of a run that was refused are not in the method.
  note_circumstances(capture_->options().shapes && with_events, caller_marks().tag());
  return journal_ && with_events ? journal_->begin(source_) : nullptr;
}

et::Error MethodProfile::record(RunKind kind, int64_t sequence, bool with_events, Work work) {
  const profiler::Options& options = capture_->options();
  const bool wants_events = with_events && options.level == profiler::Level::kOperators;
  const bool traced = wants_events && prepare_recorder(kind);
  RunFacts facts{};
  facts.position = kind == RunKind::kInference && options.shapes ? caller_marks().position : -1;
  char* const slot = note_start(kind, with_events);

  // When only slow runs are kept, any run may be the slow one, so all need their CPU time.
  const bool reads_cpu = with_events && (last_duration_ns_ >= kShortestRunWithCpuTime ||
                                         (traced && options.slower_than_ns > 0));
  const int64_t cpu_before = reads_cpu ? thread_cpu_ns() : 0;
  et::Error error;
  if (traced) {
    recorder_.begin(kind, options.max_bytes);
    {
      const ScopeExit end([&] {
        recorder_.end();
        Journal::end(slot);
      });
      error = work(&recorder_);
    }
    facts.start = recorder_.started();
    facts.end = recorder_.ended();
  } else {
    const ScopeExit end([&] { Journal::end(slot); });
    facts.start.ticks = facts.start.ns = timeline_ns();
    error = work(nullptr);
    facts.end.ticks = facts.end.ns = timeline_ns();
  }
  facts.cpu_ns = reads_cpu ? thread_cpu_ns() - cpu_before : -1;
  facts.sequence = sequence;
  facts.thread = thread_id();
  facts.error = static_cast<uint32_t>(error);

  const bool has_events = traced && recorder_.has_events();
  if (with_events && kind == RunKind::kInference) last_duration_ns_ = facts.end.ns - facts.start.ns;
  Outcome outcome{static_cast<int64_t>(facts.end.ns - facts.start.ns), sequence == 0,
                  error != et::Error::Ok};
  if (has_events) {
    // By the event that a reader will see, which is a little shorter than the call.
    const TickScale scale(facts.start, facts.end);
    const Times times = recorder_.outermost();
    outcome.ns = static_cast<int64_t>(scale.to_ns(times.end) - scale.to_ns(times.start));
  }
  outcome.ns = std::max<int64_t>(outcome.ns, 0);
  if (options.slower_than_ns > 0 && outcome.ns <= options.slower_than_ns) {
    if (has_events) recorder_.learn();
    if (kind == RunKind::kInference) capture_->count(source_, outcome);
    return error;
  }
  const bool too_large = traced && recorder_.given_up();
  Run::Ptr run;
  if (traced == wants_events && !too_large) {
    run = has_events ? recorder_.take_run() : run_without_events(kind, facts);
  }
  if (run) run->facts = facts;
  const char* loss = run ? nullptr : too_large ? kRunTooLarge : kNoMemoryForRun;
  Run::Ptr dropped = capture_->add(source_, kind, outcome, std::move(run), loss);
  if (has_events) {
    recorder_.reuse(std::move(dropped));
  } else if (dropped && dropped->layout == whole_run_layout_) {
    spare_whole_run_ = std::move(dropped);
  }
  return error;
}

// Allocates nothing: the tag and the shapes have their room.
void MethodProfile::note_circumstances(bool with_shapes, std::string_view tag) {
  Circumstances& known = source_.circumstances;
  const PhoneState state = phone_state();
  const size_t numbers = with_shapes ? shape_numbers_ : 0;
  if (tag != known.tag || numbers != known.shapes.size() ||
      state.thermal_status != known.state.thermal_status ||
      state.battery_saver != known.state.battery_saver) {
    known.tag = tag;
    known.shapes.resize(numbers);
    known.state = state;
    source_.circumstances_changed();
  }
  if (numbers > 0 && note_shapes()) source_.circumstances_changed();
}

// Says whether they differ from the last run's. A tensor's rank never changes.
bool MethodProfile::note_shapes() {
  int32_t* at = source_.circumstances.shapes.data();
  bool changed = false;
  const auto note = [&](int32_t number) { changed |= std::exchange(*at++, number) != number; };
  note(static_cast<int32_t>(inputs_.size()));
  for (const auto* input : inputs_) {
    if (!input) {
      note(Circumstances::kNoTensor);
      continue;
    }
    const auto sizes = input->sizes();
    note(static_cast<int32_t>(sizes.size()));
    for (const int32_t size : sizes) note(size);
  }
  return changed;
}

// Null if memory runs out.
Run::Ptr MethodProfile::run_without_events(RunKind kind, const RunFacts& facts) {
  try {
    Run::Ptr run = std::move(spare_whole_run_);
    if (!run || run->layout->kind != kind) run = Run::create(whole_run_layout(kind));
    run->times()[0] = {facts.start.ticks, facts.end.ticks};
    return run;
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

const std::shared_ptr<const Layout>& MethodProfile::whole_run_layout(RunKind kind) {
  if (!whole_run_layout_ || whole_run_layout_->kind != kind) {
    // The one event is what ExecuTorch's outermost would have been.
    const EventKey key{et::kUnsetChainId, et::kUnsetDebugHandle, -1, 0, Naming::kName, false};
    std::string name = kind == RunKind::kLoad ? "Program::load_method" : "Method::execute";
    whole_run_layout_ = freeze({kind, {{key, 0, 0, 0, nullptr}}, name + '\0'});
  }
  return whole_run_layout_;
}

}  // namespace etprof::internal
