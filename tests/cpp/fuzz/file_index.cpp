// The checks of .pte and .ptd files, and the FlatBuffer reader under them.
#include "model/file_index.h"

#include "fuzz.h"
#include "model/tensors.h"

using namespace etprof::internal;

namespace {

void read_as_program(std::string_view file) {
  const FileHeader header = read_program_header(file.substr(0, kHeadBytes), file.size());
  require(header.index_size <= file.size());
  const ProgramIndex index = read_program_index(file.substr(0, header.index_size), header);
  require(index.second_pools.size() == index.methods.size());
  for (const auto& method : index.methods) {
    for (const etprof::ValueInfo& input : method.inputs) {
      if (input.kind != etprof::ValueKind::kTensor) continue;
      require(byte_count(input.dtype, input.shape.data(), input.shape.size()) == input.nbytes);
      require(input.dim_order.size() == input.shape.size());
    }
  }
}

void read_as_bundle(std::string_view file) {
  require(find_bundled_program(file.substr(0, kBundleHeadBytes)).value_or(1) > 0);
}

void read_as_data(std::string_view file) {
  const FileHeader header = read_data_header(file.substr(0, kHeadBytes), file.size());
  require(header.index_size <= file.size());
  for (const DataEntry& entry : read_data_index(file.substr(0, header.index_size), header)) {
    require(!entry.key.empty() && entry.key.find('\0') == std::string::npos);
  }
}

}  // namespace

void fuzz(std::string_view bytes) {
  for (const auto read : {read_as_program, read_as_bundle, read_as_data}) {
    try {
      read(bytes);
    } catch (const Malformed&) {
    }
  }
}
