// The values that go into and come out of a method. They borrow their data and own nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

namespace etprof {

inline constexpr size_t kMaxRank = 16;

// ExecuTorch's ScalarType. Codes that are not named here pass through.
enum class DType : int8_t {
  kUInt8 = 0,
  kInt8 = 1,
  kInt16 = 2,
  kInt32 = 3,
  kInt64 = 4,
  kHalf = 5,
  kFloat = 6,
  kDouble = 7,
  kBool = 11,
  kQInt8 = 12,
  kQUInt8 = 13,
  kQInt32 = 14,
  kBFloat16 = 15,
  kFloat8E5M2 = 23,
  kFloat8E4M3Fn = 24,
  kFloat8E5M2Fnuz = 25,
  kFloat8E4M3Fnuz = 26,
  kUInt16 = 27,
  kUInt32 = 28,
  kUInt64 = 29,
};

// Bytes in one element, or 0 for a code that ExecuTorch does not know.
size_t element_size(DType dtype);
// PyTorch's name, such as "float32".
std::string dtype_name(DType dtype);

// A dense tensor. `shape` is always in logical order (NCHW).
struct TensorView {
  DType dtype;
  size_t rank;
  const int64_t* shape;
  // The dimensions from outermost to innermost in memory, or null for row-major order.
  const uint8_t* dim_order;
  const void* data;
  size_t nbytes;
};

// The dim order of a channels-last tensor of rank 4 or 5; null for other ranks.
const uint8_t* channels_last_order(size_t rank);

// Copies a valid tensor's `nbytes` to `destination`, laid out in `dim_order` (null for row-major).
void copy_tensor(const TensorView& source, void* destination, const uint8_t* dim_order = nullptr);

// The alternatives are in the order of ValueKind.
using Value = std::variant<std::monostate, TensorView, std::string_view, double, int64_t, bool>;

// kOther is a list or another kind that can be neither given nor read.
enum class ValueKind : uint8_t { kNone, kTensor, kString, kDouble, kInt, kBool, kOther };

inline ValueKind kind_of(const Value& value) { return static_cast<ValueKind>(value.index()); }

}  // namespace etprof
