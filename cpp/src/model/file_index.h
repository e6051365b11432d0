// Checks the header and index of a .pte or .ptd file before ExecuTorch trusts them. These functions
// touch nothing but their arguments, and throw Malformed.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "etprof/metadata.h"
#include "model/flat_reader.h"

namespace etprof::internal {

inline constexpr size_t kHeadBytes = 64;

struct FileHeader {
  // The FlatBuffer is the first `index_size` bytes of the file.
  uint64_t index_size;
  // Where the segments start, and how many bytes of the file follow.
  uint64_t segment_base;
  uint64_t segment_room;
};

// `head` is the file's first kHeadBytes, or all of a shorter file.
FileHeader read_program_header(std::string_view head, uint64_t file_size);
FileHeader read_data_header(std::string_view head, uint64_t file_size);

std::vector<MethodInfo> read_program_index(std::string_view index, const FileHeader& header);

struct DataEntry {
  std::string key;
  // A tensor, rather than a delegate's blob.
  bool has_layout;
};

std::vector<DataEntry> read_data_index(std::string_view index, const FileHeader& header);

}  // namespace etprof::internal
