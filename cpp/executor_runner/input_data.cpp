#include "input_data.h"

#include <algorithm>
#include <cstdio>
#include <functional>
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

// Whether a list that was given for `flag` has entries for scalars too, as ExecuTorch's runner
// wants.
bool names_scalars(const char* flag, const char* what, size_t count, const MethodInfo& method) {
  const size_t tensors = std::count_if(method.inputs.begin(), method.inputs.end(), is_tensor);
  if (count != 0 && count != tensors && count != method.inputs.size()) {
    throw Error(ErrorCode::kInvalidArgument,
                format("%s names %zu %s(s), but '%s' takes %zu tensor(s). Give one %s for each.",
                       flag, count, what, method.name.c_str(), tensors, what));
  }
  return count == method.inputs.size();
}

ValueInfo reshaped(const ValueInfo& largest, size_t index, const std::vector<int64_t>& shape) {
  // The list has no way to write a tensor with no dimensions, so "1" stands for that.
  if (largest.shape.empty() && shape == std::vector<int64_t>{1}) return largest;
  if (!std::equal(shape.begin(), shape.end(), largest.shape.begin(), largest.shape.end(),
                  std::less_equal<>())) {
    throw Error(ErrorCode::kInvalidArgument,
                format("--input_shapes does not fit input %zu, which is %s at the most.", index,
                       internal::describe(largest).c_str()));
  }
  ValueInfo info = largest;
  info.shape.assign(shape.begin(), shape.end());
  info.nbytes = element_size(info.dtype);
  for (const int64_t size : shape) info.nbytes *= size;
  return info;
}

// As in ExecuTorch's runner, a file may have the size of the largest shape, and its rest is unread.
std::string read_input(const std::string& path, size_t index, const ValueInfo& info,
                       size_t largest_bytes) {
  const auto close = [](std::FILE* stream) { std::fclose(stream); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"), close);
  // One byte more than fits shows that the file is too long, without reading the rest.
  std::string bytes(largest_bytes + 1, '\0');
  if (file) bytes.resize(std::fread(bytes.data(), 1, bytes.size(), file.get()));
  if (!file || std::ferror(file.get())) {
    throw Error(ErrorCode::kAccessFailed, format("Cannot read the input file '%s': %s.",
                                                 path.c_str(), internal::errno_text().c_str()));
  }
  if (bytes.size() != info.nbytes && bytes.size() != largest_bytes) {
    const std::string size = bytes.size() > largest_bytes ? "more" : std::to_string(bytes.size());
    throw Error(
        ErrorCode::kInvalidArgument,
        format("Input %zu is %s, which takes %zu bytes, but '%s' has %s. Give the raw "
               "elements with no header, as NumPy's tofile() writes them.",
               index, internal::describe(info).c_str(), info.nbytes, path.c_str(), size.c_str()));
  }
  bytes.resize(info.nbytes);
  return bytes;
}

}  // namespace

InputData::InputData(const MethodInfo& method, const std::vector<std::string>& files,
                     const std::vector<std::vector<int64_t>>& shapes)
    : inputs_(method.inputs), bytes_(method.inputs.size()) {
  const bool scalar_files = names_scalars("--inputs", "file", files.size(), method);
  const bool scalar_shapes = names_scalars("--input_shapes", "shape", shapes.size(), method);
  for (size_t i = 0, tensors = 0; i < inputs_.size(); ++i) {
    const ValueInfo& largest = method.inputs[i];
    if (!is_tensor(largest)) continue;
    if (!shapes.empty()) inputs_[i] = reshaped(largest, i, shapes[scalar_shapes ? i : tensors]);
    bytes_[i] = files.empty()
                    ? ones(inputs_[i])
                    : read_input(files[scalar_files ? i : tensors], i, inputs_[i], largest.nbytes);
    ++tensors;
  }
}

TensorView InputData::tensor(size_t index) const {
  const ValueInfo& info = inputs_[index];
  const std::string& bytes = bytes_[index];
  return {info.dtype, info.shape.size(), info.shape.data(), nullptr, bytes.data(), bytes.size()};
}

void InputData::give_to(Call& call) const {
  for (size_t i = 0; i < bytes_.size(); ++i) {
    call.set_input(i, is_tensor(inputs_[i]) ? tensor(i) : call.traced_input(i));
  }
}

}  // namespace etprof::runner
