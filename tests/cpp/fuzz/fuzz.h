#pragma once

#include <cstdint>
#include <cstdlib>
#include <string_view>

// Each target defines this.
void fuzz(std::string_view bytes);

inline void require(bool holds) {
  if (!holds) std::abort();
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
