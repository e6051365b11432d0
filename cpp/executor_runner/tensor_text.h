// Elements of any dtype as text, and the number one as an element.
#pragma once

#include <optional>
#include <string>

#include "etprof/value.h"

namespace etprof::runner {

// As ExecuTorch prints it: tensor(sizes=[2, 2], [1., 2., 3., 4.]). A tensor is shown in row-major
// order; of a long one, only `edge` elements from each end.
std::string to_text(const Value& value, size_t edge);

std::string element_text(DType dtype, const char* bytes);

// Nothing unless the dtype is a real float.
std::optional<double> real_at(DType dtype, const char* bytes);

std::string row_major_bytes(const TensorView& tensor);

// The bytes of one element.
std::string one_of(DType dtype);

}  // namespace etprof::runner
