#include "profiling/journal.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "base/system.h"
#include "base/text.h"
#include "etprof/error.h"

namespace etprof::internal {
namespace {

constexpr size_t kJournalBytes = trailer::kJournalSlots * trailer::kJournalSlotBytes;

// Room for two names, the fingerprint and the tag, each with its separator.
static_assert(trailer::kJournalTextAt + 4 + 2 * trailer::kJournalNameBytes + 16 +
                  trailer::kMaxTagBytes + 4 <=
              trailer::kJournalSlotBytes);

template <typename Number>
Number* field(char* slot, int32_t at) {
  return reinterpret_cast<Number*>(slot + at);
}

void describe_run(char* slot, const RunSource& source) {
  const Circumstances& run = source.circumstances;
  *field<int8_t>(slot, trailer::kJournalThermalStatusAt) = run.state.thermal_status;
  *field<int8_t>(slot, trailer::kJournalBatterySaverAt) = run.state.battery_saver;

  // Circumstances::shapes starts with the number of inputs, which the journal leaves out.
  const auto numbers = static_cast<int32_t>(run.shapes.size()) - 1;
  auto* shapes = field<int32_t>(slot, trailer::kJournalShapesAt);
  shapes[0] = numbers <= trailer::kJournalShapeNumbers ? numbers : -1;
  if (shapes[0] > 0) std::copy_n(run.shapes.data() + 1, numbers, shapes + 1);

  char* const text = slot + trailer::kJournalTextAt + 4;
  char* end = text;
  const Origin& origin = source.origin;
  for (const std::string* part : {&origin.model, &origin.fingerprint, &origin.method, &run.tag}) {
    end += part->copy(end, trailer::kJournalNameBytes);
    *end++ = '\0';
  }
  *field<int32_t>(slot, trailer::kJournalTextAt) = static_cast<int32_t>(end - 1 - text);
}

}  // namespace

Journal::Journal(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDWR | O_CLOEXEC));
  // A store past the end of a shorter file would kill the process.
  const bool is_whole = ::lseek(file.get(), 0, SEEK_END) == static_cast<off_t>(kJournalBytes);
  void* memory =
      is_whole ? ::mmap(nullptr, kJournalBytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0)
               : MAP_FAILED;
  if (memory == MAP_FAILED) {
    throw Error(ErrorCode::kAccessFailed, format("Cannot map the journal '%s'.", path.c_str()));
  }
  memory_ = static_cast<char*>(memory);
}

Journal::~Journal() { ::munmap(memory_, kJournalBytes); }

char* Journal::begin(RunSource& source) noexcept {
  static std::atomic<int64_t> last_description;
  if (source.description == 0) source.description = ++last_description;
  // A method starts at a slot of its own, which most often still describes it.
  if (source.journal_slot == 0) {
    source.journal_slot =
        static_cast<int32_t>(source.description % (trailer::kJournalSlots - 1)) + 1;
  }
  for (int32_t tries = 1; tries < trailer::kJournalSlots; ++tries) {
    char* slot = memory_ + source.journal_slot * trailer::kJournalSlotBytes;
    auto* state = field<int32_t>(slot, trailer::kJournalStateAt);
    int32_t free = 0;
    if (__atomic_compare_exchange_n(state, &free, trailer::kJournalStateClaimed, false,
                                    __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
      auto* writer = field<int64_t>(slot, trailer::kJournalWriterAt);
      if (*writer != source.description) {
        describe_run(slot, source);
        *writer = source.description;
      }
      // Last, so that a kill cannot leave a run with half a description.
      __atomic_store_n(state, trailer::kJournalStateRun, __ATOMIC_RELEASE);
      return slot;
    }
    source.journal_slot = source.journal_slot % (trailer::kJournalSlots - 1) + 1;
  }
  return nullptr;
}

void Journal::end(char* slot) noexcept {
  if (slot) __atomic_store_n(field<int32_t>(slot, trailer::kJournalStateAt), 0, __ATOMIC_RELEASE);
}

void Journal::count_recorded_run() noexcept {
  __atomic_fetch_add(field<int64_t>(memory_, trailer::kJournalRecordedAt), 1, __ATOMIC_RELAXED);
}

}  // namespace etprof::internal
