#include <algorithm>
#include <numeric>
#include <random>

#include "support/models.h"
#include "tensor_text.h"

namespace etprof::test {
namespace {

using Order = std::vector<uint8_t>;

// The bytes of a tensor in `order`, each of which depends on its element's row-major index.
std::string laid_out(const Shape& shape, const Order& order, size_t element) {
  const int64_t count = std::accumulate(shape.begin(), shape.end(), 1, std::multiplies<>());
  std::string bytes;
  for (int64_t place = 0; place < count; ++place) {
    Shape index(shape.size());
    int64_t rest = place, logical = 0;
    for (auto axis = order.rbegin(); axis != order.rend(); rest /= shape[*axis++]) {
      index[*axis] = rest % shape[*axis];
    }
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      logical = logical * shape[axis] + index[axis];
    }
    for (size_t i = 0; i < element; ++i) bytes += static_cast<char>(logical + i);
  }
  return bytes;
}

TEST("copying between any two dim orders puts every element in its place") {
  std::mt19937 random(1);
  const DType dtypes[] = {DType::kUInt8, DType::kHalf, DType::kFloat, DType::kInt64, DType{10}};
  for (int i = 0; i < 500; ++i) {
    Shape shape(random() % 6);
    for (int64_t& size : shape) size = random() % 20 == 0 ? 0 : 1 + random() % 3;
    Order from(shape.size());
    std::iota(from.begin(), from.end(), 0);
    Order to = from;
    std::shuffle(from.begin(), from.end(), random);
    if (i % 2) std::shuffle(to.begin(), to.end(), random);
    const DType dtype = dtypes[random() % std::size(dtypes)];
    const std::string source = laid_out(shape, from, element_size(dtype));
    std::string copy(source.size(), '?');
    copy_tensor({dtype, shape.size(), shape.data(), from.data(), source.data(), source.size()},
                copy.data(), i % 2 ? to.data() : nullptr);
    REQUIRE(copy == laid_out(shape, to, element_size(dtype)));
  }
}

TEST("the runner's one is printed as one, in every dtype that has a number") {
  const auto printed = [](DType dtype, const std::string& bytes) {
    return runner::to_text(TensorView{dtype, 0, nullptr, nullptr, bytes.data(), bytes.size()}, 1);
  };
  for (const DType dtype : {DType::kHalf, DType::kBFloat16, DType::kFloat, DType::kDouble}) {
    CHECK(printed(dtype, runner::one_of(dtype)) == "tensor(sizes=[], [1.])");
  }
  for (const DType dtype :
       {DType::kUInt8, DType::kInt8, DType::kInt16, DType::kInt32, DType::kInt64}) {
    CHECK(printed(dtype, runner::one_of(dtype)) == "tensor(sizes=[], [1])");
  }
  CHECK(printed(DType::kBool, runner::one_of(DType::kBool)) == "tensor(sizes=[], [True])");
  CHECK(printed(DType::kHalf, {'\1', '\x80'}) == "tensor(sizes=[], [-5.96046e-08])");
  CHECK(printed(DType::kHalf, {'\0', '\x7C'}) == "tensor(sizes=[], [inf])");
}

TEST("a long tensor is printed by its two ends") {
  CHECK(runner::to_text(view({1, 2, 3, 4}, {4}), 2) == "tensor(sizes=[4], [1., 2., 3., 4.])");
  CHECK(runner::to_text(view({1, 2, 3, 4, 5.5}, {5}), 2) ==
        "tensor(sizes=[5], [1., 2., ..., 4., 5.5])");
}

}  // namespace
}  // namespace etprof::test
