// Checks the header and index of a .pte or .ptd file before ExecuTorch trusts them. These functions
// touch nothing but their arguments, and throw Malformed.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "etprof/metadata.h"
#include "model/flat_reader.h"

namespace etprof::internal {

inline constexpr size_t kHeadBytes = 64;
inline constexpr size_t kBundleHeadBytes = 1024;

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

// Where the length of a bundled program's .pte stands, which its bytes follow; nothing for another
// kind of file. `head` is the file's first kBundleHeadBytes, or all of a shorter file.
std::optional<uint64_t> find_bundled_program(std::string_view head);

// A table of any of the three formats that describes a tensor, with its dtype in slot 0.
ValueInfo read_tensor(const FlatTable& tensor, int sizes_slot, int dim_order_slot);

// How a method uses the memory pool that follows its activations' pool.
struct SecondPool {
  // 0 if it has none in the CPU's memory.
  uint64_t size = 0;
  bool is_last = false;
  bool has_initial_values = false;
  // Of the buffers that have one, by offset.
  std::map<uint64_t, std::string> names;
};

// An entry of each for each method.
struct ProgramIndex {
  std::vector<MethodInfo> methods;
  std::vector<SecondPool> second_pools;
};

ProgramIndex read_program_index(std::string_view index, const FileHeader& header);

struct DataEntry {
  std::string key;
  // A tensor, rather than a delegate's blob.
  bool has_layout;
};

std::vector<DataEntry> read_data_index(std::string_view index, const FileHeader& header);

}  // namespace etprof::internal
