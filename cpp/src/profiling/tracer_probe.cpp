// An ExecuTorch that was built without its event tracer accepts a tracer and never calls it, and
// no header or symbol says so. So this asks it to load a method, and sees whether an event comes.
#include <executorch/runtime/executor/program.h>

#include "base/log.h"
#include "etprof/profiler.h"
#include "model/source_loader.h"
#include "profiling/recorder.h"

namespace etprof {
namespace internal {
namespace {

// A program with no method and no constant. Offsets are forward from their own place.
// clang-format off
alignas(16) constexpr uint32_t kEmptyProgram[] = {
    24, 0x32315445,                         //  0: the root's offset, "ET12"
    0x00100010, 0x00040000, 0, 0x000C0008,  //  8: the root's vtable
    16, 12, 8, 20,                          // 24: execution_plan, segments, constant_segment
    0,                                      // 40: an empty vector, for the first two
    0x00080008, 0x00040000, 0,              // 44: the vtable of constant_segment
    12, 8, 0,                               // 56: constant_segment
    1, 0, 0,                                // 68: its offsets, [0]
};
// clang-format on

bool executorch_emits_events() {
  const auto loader = SourceLoader::open(BufferSource{kEmptyProgram, sizeof kEmptyProgram}, {});
  const MutedLog muted;
  const auto program = et::Program::load(loader.get());
  if (!program.ok()) return false;
  et::MemoryAllocator allocator(0, nullptr);
  et::MemoryManager memory(&allocator);
  Recorder recorder;
  recorder.reserve(8);
  recorder.begin(RunKind::kLoad, profiler::kDefaultMaxBytes);
  static_cast<void>(program->load_method("", &memory, &recorder));
  recorder.end();
  return recorder.has_events();
}

}  // namespace
}  // namespace internal

bool profiler::can_trace() {
  static const bool can = [] {
    internal::start_executorch();
    const et_tick_ratio_t tick = executorch::runtime::pal_ticks_to_ns_multiplier();
    return tick.numerator == tick.denominator && internal::executorch_emits_events();
  }();
  return can;
}

}  // namespace etprof
