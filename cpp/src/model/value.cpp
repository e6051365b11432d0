#include "etprof/value.h"

#include <cstring>
#include <iterator>

#include "base/text.h"
#include "model/tensors.h"

namespace etprof {
namespace {

struct DTypeFacts {
  const char* name;
  uint8_t size;
};

// By code.
constexpr DTypeFacts kDTypes[] = {{"uint8", 1},           {"int8", 1},
                                  {"int16", 2},           {"int32", 4},
                                  {"int64", 8},           {"float16", 2},
                                  {"float32", 4},         {"float64", 8},
                                  {"complex32", 4},       {"complex64", 8},
                                  {"complex128", 16},     {"bool", 1},
                                  {"qint8", 1},           {"quint8", 1},
                                  {"qint32", 4},          {"bfloat16", 2},
                                  {"quint4x2", 1},        {"quint2x4", 1},
                                  {"bits1x8", 1},         {"bits2x4", 1},
                                  {"bits4x2", 1},         {"bits8", 1},
                                  {"bits16", 2},          {"float8_e5m2", 1},
                                  {"float8_e4m3fn", 1},   {"float8_e5m2fnuz", 1},
                                  {"float8_e4m3fnuz", 1}, {"uint16", 2},
                                  {"uint32", 4},          {"uint64", 8}};

size_t dimension_at(const uint8_t* dim_order, size_t place) {
  return dim_order ? dim_order[place] : place;
}

// Dimensions of size 1 may stand anywhere without moving an element.
bool same_layout(const TensorView& tensor, const uint8_t* dim_order) {
  size_t other = 0;
  for (size_t place = 0; place < tensor.rank; ++place) {
    const size_t dimension = dimension_at(tensor.dim_order, place);
    if (tensor.shape[dimension] == 1) continue;
    while (tensor.shape[dimension_at(dim_order, other)] == 1) ++other;
    if (dimension != dimension_at(dim_order, other++)) return false;
  }
  return true;
}

template <size_t kSize>
void gather_row(const char* from, size_t stride, size_t count, char* to) {
  for (size_t i = 0; i < count; ++i) std::memcpy(to + i * kSize, from + i * stride, kSize);
}

// Fills `to` from start to end, one innermost row at a time.
void rearrange(const TensorView& source, char* to, const uint8_t* dim_order) {
  const size_t element = element_size(source.dtype);
  const auto gather = element == 1   ? gather_row<1>
                      : element == 2 ? gather_row<2>
                      : element == 4 ? gather_row<4>
                      : element == 8 ? gather_row<8>
                                     : gather_row<16>;
  size_t strides[kMaxRank];
  for (size_t place = source.rank, stride = element; place-- > 0;) {
    const size_t dimension = dimension_at(source.dim_order, place);
    strides[dimension] = stride;
    stride *= source.shape[dimension];
  }
  const size_t inner = dimension_at(dim_order, source.rank - 1);
  int64_t index[kMaxRank] = {};
  size_t from = 0;
  for (const char* end = to + source.nbytes; to != end; to += source.shape[inner] * element) {
    gather(static_cast<const char*>(source.data) + from, strides[inner], source.shape[inner], to);
    for (size_t place = source.rank - 1; place-- > 0;) {
      const size_t dimension = dimension_at(dim_order, place);
      from += strides[dimension];
      if (++index[place] < source.shape[dimension]) break;
      from -= strides[dimension] * index[place];
      index[place] = 0;
    }
  }
}

}  // namespace

size_t element_size(DType dtype) {
  const auto code = static_cast<uint8_t>(dtype);
  return code < std::size(kDTypes) ? kDTypes[code].size : 0;
}

std::string dtype_name(DType dtype) {
  const int code = static_cast<int>(dtype);
  return element_size(dtype) ? kDTypes[code].name : internal::format("dtype %d", code);
}

const uint8_t* channels_last_order(size_t rank) {
  static constexpr uint8_t kImage[] = {0, 2, 3, 1};
  static constexpr uint8_t kVolume[] = {0, 2, 3, 4, 1};
  return rank == 4 ? kImage : rank == 5 ? kVolume : nullptr;
}

void copy_tensor(const TensorView& source, void* destination, const uint8_t* dim_order) {
  if (source.nbytes == 0) return;
  if (source.dim_order == dim_order || same_layout(source, dim_order)) {
    std::memcpy(destination, source.data, source.nbytes);
  } else {
    rearrange(source, static_cast<char*>(destination), dim_order);
  }
}

namespace internal {

std::optional<size_t> byte_count(DType dtype, const int64_t* shape, size_t rank) {
  size_t bytes = element_size(dtype);
  if (bytes == 0 || rank > kMaxRank) return std::nullopt;
  for (size_t i = 0; i < rank; ++i) {
    if (shape[i] < 0 || __builtin_mul_overflow(bytes, shape[i], &bytes)) return std::nullopt;
  }
  return bytes;
}

bool is_permutation(const uint8_t* dim_order, size_t rank) {
  uint32_t seen = 0;
  for (size_t place = 0; place < rank; ++place) {
    if (dim_order[place] >= rank) return false;
    seen |= 1u << dim_order[place];
  }
  return seen == (1u << rank) - 1;
}

const uint8_t* unless_row_major(const uint8_t* dim_order, size_t rank) {
  for (size_t place = 0; place < rank; ++place) {
    if (dim_order[place] != place) return dim_order;
  }
  return nullptr;
}

}  // namespace internal
}  // namespace etprof
