#include "input_data.h"

#include <algorithm>
#include <cstdio>
#include <memory>

#include "base/system.h"
#include "base/text.h"
#include "model/inputs.h"
#include "tensor_text.h"

namespace etprof::runner {
namespace {

using internal::format;

bool is_tensor(const ValueInfo& info) { return info.kind == ValueKind::kTensor; }

std::string ones(const ValueInfo& info) {
  const std::string one = one_of(info.dtype);
  std::string bytes;
  bytes.reserve(info.nbytes);
  while (bytes.size() < info.nbytes) bytes += one;
  return bytes;
}

std::string read_input(const std::string& path, size_t index, const ValueInfo& info) {
  const auto close = [](std::FILE* stream) { std::fclose(stream); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"), close);
  // One byte more than fits shows that the file is too long, without reading the rest.
  std::string bytes(info.nbytes + 1, '\0');
  if (file) bytes.resize(std::fread(bytes.data(), 1, bytes.size(), file.get()));
  if (!file || std::ferror(file.get())) {
    throw Error(ErrorCode::kAccessFailed, format("Cannot read the input file '%s': %s.",
                                                 path.c_str(), internal::errno_text().c_str()));
  }
  if (bytes.size() != info.nbytes) {
    const std::string size = bytes.size() > info.nbytes ? "more" : std::to_string(bytes.size());
    throw Error(
        ErrorCode::kInvalidArgument,
        format("Input %zu is %s, which takes %zu bytes, but '%s' has %s. Give the raw "
               "elements with no header, as NumPy's tofile() writes them.",
               index, internal::describe(info).c_str(), info.nbytes, path.c_str(), size.c_str()));
  }
  return bytes;
}

}  // namespace

InputData::InputData(const MethodInfo& method, const std::vector<std::string>& files)
    : method_(method), bytes_(method.inputs.size()) {
  const size_t tensors = std::count_if(method.inputs.begin(), method.inputs.end(), is_tensor);
  // ExecuTorch's runner wants a file for each scalar too, though only one value is accepted.
  const bool names_scalars = files.size() == method.inputs.size();
  if (!files.empty() && files.size() != tensors && !names_scalars) {
    throw Error(ErrorCode::kInvalidArgument,
                format("--inputs names %zu file(s), but '%s' takes %zu tensor(s). Give one file "
                       "for each.",
                       files.size(), method.name.c_str(), tensors));
  }
  for (size_t i = 0, file = 0; i < method.inputs.size(); ++i) {
    const ValueInfo& info = method.inputs[i];
    if (!is_tensor(info)) continue;
    bytes_[i] = files.empty() ? ones(info) : read_input(files[names_scalars ? i : file++], i, info);
  }
}

TensorView InputData::tensor(size_t index) const {
  const ValueInfo& info = method_.inputs[index];
  const std::string& bytes = bytes_[index];
  return {info.dtype, info.shape.size(), info.shape.data(), nullptr, bytes.data(), bytes.size()};
}

void InputData::give_to(Call& call) const {
  for (size_t i = 0; i < bytes_.size(); ++i) {
    call.set_input(i, is_tensor(method_.inputs[i]) ? tensor(i) : call.traced_input(i));
  }
}

}  // namespace etprof::runner
