// Inputs on which ExecuTorch aborts or gives wrong numbers.
#include <cmath>
#include <numeric>

#include "support/models.h"
#include "support/trace.h"

namespace etprof::test {
namespace {

const Floats kFour{1, 2, 3, 4};
const Shape kSquare{2, 2};

TEST("too few inputs never run on stale ones") {
  Model add = load("add");
  const TensorView good = view(kFour, kSquare);
  CHECK(run(add, {good, good}) == Floats{2, 4, 6, 8});
  const Error error = refused([&] { run(add, {good}); }, {"takes 2 inputs, but got 1"});
  REQUIRE(error.input());
  CHECK(error.input()->index == 1);
  refused([&] { run(add, {}); }, {"got 0"});
  refused([&] { run(add, {good, good, good}); }, {"got 3"});

  Call call(add, 0, 2);
  refused([&] { call.output(0); });
  refused([&] { call.set_input(1, good); }, {"in order"});
  call.set_input(0, good);
  refused([&] { call.run(); }, {"every input"});
  call.set_input(1, good);
  call.run();
  refused([&] { call.output(1); });
  refused([&] { call.run(); }, {"every input"});
}

TEST("a wrong or impossible input is refused with its index, and the next call is right") {
  Model add = load("add");
  profiler::enable();
  const TensorView good = view(kFour, kSquare);
  size_t refusals = 0;
  const auto refuses = [&](const Value& value, const char* actual) {
    const Error error = refused([&] { run(add, {good, value}); }, {"add.pte", "input 1"});
    CHECK(error.code() == ErrorCode::kInvalidArgument);
    REQUIRE(error.input());
    CHECK(error.input()->expected == "a float32 tensor of shape [2, 2]");
    CHECK_HOLDS(error.input()->actual, actual);
    CHECK(run(add, {good, good}) == Floats{2, 4, 6, 8});
    ++refusals;
  };
  const auto with = [&](auto member, auto value) {
    TensorView tensor = good;
    tensor.*member = value;
    return tensor;
  };
  const uint8_t repeated[] = {0, 0}, outside[] = {0, 200};
  refuses(with(&TensorView::dtype, DType::kInt32), "an int32 tensor");
  refuses(with(&TensorView::dtype, static_cast<DType>(-3)), "dtype -3");
  refuses(with(&TensorView::data, nullptr), "no data");
  refuses(with(&TensorView::shape, nullptr), "without a shape");
  refuses(with(&TensorView::nbytes, 12), "12 bytes");
  refuses(with(&TensorView::dim_order, repeated), "dim order");
  refuses(with(&TensorView::dim_order, outside), "dim order");
  refuses(view(kFour, {4}), "[4]");
  refuses(view(kFour, {-2, -2}), "[-2, -2]");
  refuses(view(kFour, {INT64_MAX, 4}), "16 bytes");
  refuses(view(kFour, Shape(17, 1)), "17 dimensions");
  refuses(view(Floats(1 << 20), {1024, 1024}), "[1024, 1024]");
  refuses(int64_t{3}, "the int 3");
  refuses(std::string_view("text"), "the string");
  refuses(Value(), "None");

  const Trace trace = captured();
  REQUIRE(trace.runs.size() == 2 * refusals);
  for (size_t i = 0; i < trace.runs.size(); ++i) {
    CHECK(is_whole(trace.runs[i]));
    CHECK(trace.runs[i].error == (i % 2 ? 0 : static_cast<int>(ErrorCode::kInvalidArgument)));
  }
}

TEST("each dimension of a dynamic input is held to its bound") {
  for (const char* name : {"dynamic", "dynamic_xnnpack"}) {
    CAPTURE(name);
    Model model = load(name);
    const auto ones = [&](int64_t rows, int64_t width) {
      return run(model, {view(Floats(rows * width, 1), {rows, width})});
    };
    const Floats row = ones(1, 8);
    refused([&] { ones(33, 8); }, {"at most [32, 8]", "[33, 8]"});
    refused([&] { ones(2, 16); }, {"[2, 16]"});
    refused([&] { ones(4, 4); });
    CHECK(ones(0, 8).empty());
    for (const int64_t rows : {32, 2}) {
      const Floats output = ones(rows, 8);
      REQUIRE(output.size() == 2 * rows);
      CHECK(output.back() == doctest::Approx(row[1]));
    }
  }
}

TEST("a channels-last model takes either order") {
  Model model = load("channels_last");
  Floats planes(12);
  std::iota(planes.begin(), planes.end(), 0);
  const Floats pixels{0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11};
  const Floats output = run(model, {view(planes, {1, 3, 2, 2})});
  CHECK(run(model, {view(pixels, {1, 3, 2, 2}, channels_last_order(4))}) == output);
  // A 1x1 convolution of planes that count up gives planes that count in equal steps.
  for (const size_t at : {0, 1, 4, 5}) {
    CHECK(output[at + 2] - output[at + 1] == doctest::Approx(output[at + 1] - output[at]));
  }
}

TEST("inputs and outputs that are not memory-planned work") {
  Model branch = load("branch_unplanned");
  CHECK(run(branch, {view(Floats(3, 1), {3})})[2] == doctest::Approx(std::sin(1)));
  CHECK(run(branch, {view(Floats(3, -1), {3})})[2] == doctest::Approx(2 * std::cos(1)));
  Model counter = load("counter_unplanned");
  CHECK(run_ones(counter, 3) == Floats(4, 3));
}

TEST("a kernel that fails gives its reason, and the next call is right") {
  Model lookup = load("lookup");
  const Floats wanted = run_ones(lookup);
  profiler::enable();
  for (const int64_t index : {16, -1}) {
    const Shape ids{1, index, 1}, shape{1, 3};
    const TensorView input{DType::kInt64, 2, shape.data(), nullptr, ids.data(), 24};
    const Error error = refused([&] { run(lookup, {input}); }, {"lookup.pte", "embedding"});
    CHECK(error.reason().find("type id") == std::string::npos);
    CHECK(run_ones(lookup) == wanted);
  }
  const Trace trace = captured();
  REQUIRE(trace.runs.size() == 4);
  for (size_t i = 0; i < 4; ++i) {
    CHECK(is_whole(trace.runs[i]));
    CHECK((trace.runs[i].error == 0) == (i % 2 == 1));
  }
}

TEST("an unknown method is refused with the names there are") {
  Model add = load("add");
  refused([&] { add.method_index("backward"); }, {"backward", "forward"});
  refused([&] { add.load_method(1); }, {"no method 1"});
}

}  // namespace
}  // namespace etprof::test
