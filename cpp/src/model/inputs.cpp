#include "model/inputs.h"

#include <cinttypes>

#include "base/text.h"
#include "model/tensors.h"

namespace etprof::internal {
namespace {

std::string describe_tensor(DType dtype, const int64_t* shape, size_t rank, bool is_bound) {
  std::string sizes;
  for (size_t i = 0; i < rank; ++i) append_item(sizes, format("%" PRId64, shape[i]));
  const std::string name = dtype_name(dtype);
  return format("%s %s tensor of shape %s[%s]", name[0] == 'i' ? "an" : "a", name.c_str(),
                is_bound ? "at most " : "", sizes.c_str());
}

std::string describe_view(const TensorView& tensor) {
  if (tensor.rank > kMaxRank) return format("a tensor of %zu dimensions", tensor.rank);
  if (tensor.rank > 0 && !tensor.shape) return "a tensor without a shape";
  std::string text = describe_tensor(tensor.dtype, tensor.shape, tensor.rank, false);
  if (byte_count(tensor.dtype, tensor.shape, tensor.rank) != tensor.nbytes) {
    text += format(" with %zu bytes of data", tensor.nbytes);
  } else if (!tensor.data && tensor.nbytes > 0) {
    text += " with no data";
  } else if (tensor.dim_order && !is_permutation(tensor.dim_order, tensor.rank)) {
    text += " with an impossible dim order";
  }
  return text;
}

}  // namespace

bool fits(const TensorView& tensor, const ValueInfo& wanted) {
  if (wanted.kind != ValueKind::kTensor || tensor.dtype != wanted.dtype ||
      tensor.rank != wanted.shape.size() || (tensor.rank > 0 && !tensor.shape)) {
    return false;
  }
  for (size_t i = 0; i < tensor.rank; ++i) {
    const int64_t size = tensor.shape[i], bound = wanted.shape[i];
    if (size != bound && !(wanted.dynamic && size < bound)) return false;
  }
  return byte_count(tensor.dtype, tensor.shape, tensor.rank) == tensor.nbytes &&
         (tensor.data || tensor.nbytes == 0) &&
         (!tensor.dim_order || is_permutation(tensor.dim_order, tensor.rank));
}

std::string describe(const ValueInfo& info) {
  if (info.kind == ValueKind::kTensor) {
    return describe_tensor(info.dtype, info.shape.data(), info.shape.size(), info.dynamic);
  }
  constexpr const char* kKinds[] = {"None",   "",       "a string", "a double",
                                    "an int", "a bool", "a list"};
  return kKinds[static_cast<int>(info.kind)];
}

std::string describe(const Value& value) {
  if (const auto* tensor = std::get_if<TensorView>(&value)) return describe_view(*tensor);
  if (const auto* text = std::get_if<std::string_view>(&value)) {
    return "the string " + json_string(text->substr(0, 100));
  }
  if (const auto* real = std::get_if<double>(&value)) return format("the double %.9g", *real);
  if (const auto* whole = std::get_if<int64_t>(&value)) return format("the int %" PRId64, *whole);
  if (const auto* flag = std::get_if<bool>(&value))
    return *flag ? "the bool true" : "the bool false";
  return "None";
}

}  // namespace etprof::internal
