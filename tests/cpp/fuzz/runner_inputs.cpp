// executor_runner's input files, for a tensor of any dtype and shape, and their printing.
// The bytes are a dtype, a rank, the sizes, then the file.
#include <sys/mman.h>

#include "base/system.h"
#include "fuzz.h"
#include "input_data.h"
#include "model/inputs.h"
#include "model/tensors.h"
#include "tensor_text.h"

using namespace etprof;

void fuzz(std::string_view bytes) {
  const auto next = [&](uint8_t limit) {
    const uint8_t byte = bytes.empty() ? 0 : bytes[0];
    bytes.remove_prefix(!bytes.empty());
    return byte % limit;
  };
  ValueInfo info;
  info.kind = ValueKind::kTensor;
  info.dtype = static_cast<DType>(next(32));
  info.shape.resize(next(5));
  for (int64_t& size : info.shape) size = next(4);
  const auto nbytes = internal::byte_count(info.dtype, info.shape.data(), info.shape.size());
  if (!nbytes) return;
  info.nbytes = *nbytes;
  if (next(4) > 0) bytes = bytes.substr(0, info.nbytes);

  const internal::Descriptor file(memfd_create("input", 0));
  require(write(file.get(), bytes.data(), bytes.size()) == static_cast<ssize_t>(bytes.size()));
  const MethodInfo method{"forward", {}, {info}, {}};
  try {
    const runner::InputData inputs(method, {"/proc/self/fd/" + std::to_string(file.get())});
    require(internal::fits(inputs.tensor(0), info));
    require(runner::row_major_bytes(inputs.tensor(0)) == bytes);
    runner::to_text(inputs.tensor(0), 3);
  } catch (const Error&) {
    require(bytes.size() != info.nbytes);
  }
  require(internal::fits(runner::InputData(method, {}).tensor(0), info));
}
