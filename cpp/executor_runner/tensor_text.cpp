#include "tensor_text.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/text.h"

namespace etprof::runner {
namespace {

using internal::append_item;
using internal::format;

template <typename T>
T element_at(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <typename T>
std::string bytes_of(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

double from_half(uint16_t bits) {
  const int exponent = bits >> 10 & 0x1F, fraction = bits & 0x3FF;
  const double size = exponent == 0   ? std::ldexp(fraction, -24)
                      : exponent < 31 ? std::ldexp(fraction + 1024, exponent - 25)
                      : fraction == 0 ? INFINITY
                                      : NAN;
  return bits & 0x8000 ? -size : size;
}

double from_bfloat16(uint16_t bits) {
  return element_at<float>(bytes_of(uint32_t{bits} << 16).data());
}

// A whole number ends with a point, as in PyTorch.
std::string real_text(double value) {
  const std::string text = format("%g", value);
  return text.find_first_not_of("-0123456789") == std::string::npos ? text + '.' : text;
}

const char* bool_text(bool value) { return value ? "True" : "False"; }

// The types whose names end in "uz" have no negative zero: its code is their only NaN.
double from_float8(uint8_t bits, int fraction_bits, bool unsigned_zero) {
  if (unsigned_zero ? bits == 0x80 : (bits & 0x7F) == 0x7F) return NAN;
  const int bias = (1 << (6 - fraction_bits)) - 1 + unsigned_zero, one = 1 << fraction_bits;
  const int exponent = (bits & 0x7F) / one, fraction = bits % one;
  const double size =
      std::ldexp(fraction + (exponent ? one : 0), std::max(exponent, 1) - bias - fraction_bits);
  return bits & 0x80 ? -size : size;
}

std::string tensor_text(const TensorView& tensor, size_t edge) {
  std::string sizes, elements;
  for (size_t i = 0; i < tensor.rank; ++i) append_item(sizes, std::to_string(tensor.shape[i]));
  const std::string data = row_major_bytes(tensor);
  const size_t size = element_size(tensor.dtype), count = tensor.nbytes / size;
  for (size_t i = 0; i < count; ++i) {
    if (i == edge && count - i > edge) {
      append_item(elements, "...");
      i = count - edge;
    }
    append_item(elements, element_text(tensor.dtype, &data[i * size]));
  }
  return "tensor(sizes=[" + sizes + "], [" + elements + "])";
}

}  // namespace

std::optional<double> real_at(DType dtype, const char* bytes) {
  const auto byte = element_at<uint8_t>(bytes);
  switch (dtype) {
    case DType::kHalf:
      return from_half(element_at<uint16_t>(bytes));
    case DType::kFloat:
      return element_at<float>(bytes);
    case DType::kDouble:
      return element_at<double>(bytes);
    case DType::kBFloat16:
      return from_bfloat16(element_at<uint16_t>(bytes));
    case DType::kFloat8E5M2:
      return from_half(byte << 8);
    case DType::kFloat8E4M3Fn:
      return from_float8(byte, 3, false);
    case DType::kFloat8E5M2Fnuz:
      return from_float8(byte, 2, true);
    case DType::kFloat8E4M3Fnuz:
      return from_float8(byte, 3, true);
    default:
      return std::nullopt;
  }
}

std::string element_text(DType dtype, const char* bytes) {
  if (const auto real = real_at(dtype, bytes)) return real_text(*real);
  switch (dtype) {
    case DType::kUInt8:
    case DType::kQUInt8:
      return std::to_string(element_at<uint8_t>(bytes));
    case DType::kInt8:
    case DType::kQInt8:
      return std::to_string(element_at<int8_t>(bytes));
    case DType::kInt16:
      return std::to_string(element_at<int16_t>(bytes));
    case DType::kUInt16:
      return std::to_string(element_at<uint16_t>(bytes));
    case DType::kInt32:
    case DType::kQInt32:
      return std::to_string(element_at<int32_t>(bytes));
    case DType::kUInt32:
      return std::to_string(element_at<uint32_t>(bytes));
    case DType::kInt64:
      return std::to_string(element_at<int64_t>(bytes));
    case DType::kUInt64:
      return std::to_string(element_at<uint64_t>(bytes));
    case DType::kBool:
      return bool_text(*bytes != 0);
    default:
      break;
  }
  std::string hex = "0x";
  for (size_t i = element_size(dtype); i-- > 0;) {
    hex += format("%02x", element_at<uint8_t>(bytes + i));
  }
  return hex;
}

std::string row_major_bytes(const TensorView& tensor) {
  std::string bytes(tensor.nbytes, '\0');
  copy_tensor(tensor, bytes.data());
  return bytes;
}

std::string to_text(const Value& value, size_t edge) {
  if (const auto* tensor = std::get_if<TensorView>(&value)) return tensor_text(*tensor, edge);
  if (const auto* text = std::get_if<std::string_view>(&value)) return internal::json_string(*text);
  if (const auto* real = std::get_if<double>(&value)) return real_text(*real);
  if (const auto* whole = std::get_if<int64_t>(&value)) return std::to_string(*whole);
  if (const auto* flag = std::get_if<bool>(&value)) return bool_text(*flag);
  return "None";
}

std::string one_of(DType dtype) {
  const std::string name = dtype_name(dtype);
  std::string one = "\1";
  if (name == "float16" || name == "complex32") one = bytes_of(uint16_t{0x3C00});
  if (name == "bfloat16") one = bytes_of(uint16_t{0x3F80});
  if (name == "float32" || name == "complex64") one = bytes_of(1.0f);
  if (name == "float64" || name == "complex128") one = bytes_of(1.0);
  if (name == "float8_e5m2") one = "\x3C";
  if (name == "float8_e4m3fn") one = "\x38";
  if (name == "float8_e5m2fnuz" || name == "float8_e4m3fnuz") one = "\x40";
  one.resize(element_size(dtype));
  return one;
}

}  // namespace etprof::runner
