#include "feeder.h"

#include <algorithm>
#include <numeric>

#include "etprof/profiler.h"

namespace etprof::job {
namespace {

TensorView int64_tensor(const std::vector<int64_t>& values, size_t rank, const int64_t* shape) {
  return {DType::kInt64, rank, shape, nullptr, values.data(), values.size() * sizeof(int64_t)};
}

}  // namespace

Feeder::Feeder(const Step& step, const std::unique_ptr<Model>& model, Invocation* encoder)
    : model_(model),
      encoder_(encoder),
      method_(step.text("method")),
      embedding_(step.text("embedding")),
      positions_(step.text("positions")),
      piece_(step.number("piece")),
      padded_to_(step.number("padded_to")) {}

void Feeder::encode() {
  if (encoder_) encoder_->time_one_run();
}

void Feeder::feed(const int64_t* tokens, int64_t count, int64_t position) {
  release();
  const int64_t shape[] = {1, std::max(count, padded_to_)};
  std::vector<int64_t> padded(tokens, tokens + count);
  padded.resize(shape[1]);
  TensorView input = int64_tensor(padded, 2, shape);
  profiler::set_position(position);
  if (!embedding_.empty()) input = embed(input);

  const size_t inputs = 1 + (encoder_ != nullptr) + is_cached();
  Call& call = call_.emplace(*model_, model_->method_index(method_), inputs);
  call.set_input(0, input);
  if (encoder_) call.set_input(1, encoder_->first_output());
  if (is_cached()) {
    const int64_t length = positions_ == "each" ? shape[1] : 1;
    std::vector<int64_t> places(length);
    std::iota(places.begin(), places.end(), position);
    call.set_input(inputs - 1, int64_tensor(places, 1, &length));
  }
  call.run();
}

Logits Feeder::logits(int64_t token) const {
  const auto all = std::get<TensorView>(call_->output(0));
  const int64_t count = all.shape[all.rank - 1];
  const int64_t row = std::min(token, all.shape[all.rank - 2] - 1);
  const char* data = static_cast<const char*>(all.data) + row * count * element_size(all.dtype);
  return {all.dtype, data, count};
}

TensorView Feeder::embed(const TensorView& tokens) {
  Call call(*model_, model_->method_index(embedding_), 1);
  call.set_input(0, tokens);
  call.run();
  const auto made = std::get<TensorView>(call.output(0));
  embedded_shape_.assign(made.shape, made.shape + made.rank);
  embedded_.resize(made.nbytes);
  copy_tensor(made, embedded_.data());
  return {made.dtype, made.rank, embedded_shape_.data(), nullptr, embedded_.data(), made.nbytes};
}

}  // namespace etprof::job
