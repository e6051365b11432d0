#include "base/constant_memory.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <iterator>

#if defined(__linux__)
#include <link.h>
#endif

namespace etprof::internal {
namespace {

struct AddressRange {
  bool holds(const void* address) const {
    return reinterpret_cast<uintptr_t>(address) - first < size;
  }
  uintptr_t first;
  size_t size;
};

// Any that do not fit are left out, which only costs time.
struct ConstantRanges {
  AddressRange ranges[48];
  size_t count;
};

ConstantRanges find_constant_ranges() {
  ConstantRanges all{};
#if defined(__linux__)
  const auto add_library = [](dl_phdr_info* library, size_t, void* result) {
    auto& found = *static_cast<ConstantRanges*>(result);
    const size_t before = found.count;
    // No other library, since it could be unloaded and its addresses used again.
    const char* file = library->dlpi_name ? std::strrchr(library->dlpi_name, '/') : nullptr;
    bool stays = file && std::strstr(file, "/libexecutorch");
    for (int i = 0; i < library->dlpi_phnum && found.count < std::size(found.ranges); ++i) {
      const auto& segment = library->dlpi_phdr[i];
      if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W)) continue;
      const AddressRange range{library->dlpi_addr + segment.p_vaddr, segment.p_memsz};
      found.ranges[found.count++] = range;
      stays |= range.holds("a constant of this library");
    }
    if (!stays) found.count = before;
    return 0;
  };
  dl_iterate_phdr(add_library, &all);
#endif
  return all;
}

}  // namespace

bool is_constant(const void* address) {
  static const ConstantRanges kFound = find_constant_ranges();
  return std::any_of(kFound.ranges, kFound.ranges + kFound.count,
                     [&](const AddressRange& range) { return range.holds(address); });
}

}  // namespace etprof::internal
