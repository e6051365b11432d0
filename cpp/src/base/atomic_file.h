#pragma once

#include <cstddef>
#include <string>

namespace etprof::internal {

// Creates the folders, writes a temporary file beside `path` and renames it. Whatever happens,
// `path` is afterwards the old file or the whole new one. Throws kAccessFailed with the cause.
void write_atomically(const std::string& path, const void* data, size_t size);

}  // namespace etprof::internal
