#include "generation.h"

#include <algorithm>
#include <numeric>

#include "etprof/profiler.h"
#include "pacing.h"

namespace etprof::job {
namespace {

// Floats of every format order as their bits do, once the negative ones are turned round.
template <typename Bits>
int64_t place_of_largest(const void* data, int64_t first, int64_t count) {
  const Bits* row = static_cast<const Bits*>(data) + first;
  const auto rank = [](int32_t bits) { return bits < 0 ? bits ^ INT32_MAX : bits; };
  int64_t place = 0;
  int32_t largest = rank(row[0]);
  for (int64_t i = 1; i < count; ++i) {
    if (rank(row[i]) > largest) largest = rank(row[place = i]);
  }
  return place;
}

TensorView int64_tensor(const std::vector<int64_t>& values, size_t rank, const int64_t* shape) {
  return {DType::kInt64, rank, shape, nullptr, values.data(), values.size() * sizeof(int64_t)};
}

// One of the two phases' ways of calling the model.
class Feeder {
 public:
  Feeder(Model& model, const Step& step, const std::string& phase)
      : model_(model),
        method_(model.method_index(step.text(phase))),
        embedding_(step.text("embedding")),
        positions_(step.text("positions")),
        padded_to_(step.number(phase + "_padded_to")) {}

  // Returns the likeliest token to follow.
  int64_t feed(const int64_t* first, int64_t count, int64_t position) {
    const int64_t shape[] = {1, std::max(count, padded_to_)};
    std::vector<int64_t> tokens(first, first + count);
    tokens.resize(shape[1]);
    TensorView input = int64_tensor(tokens, 2, shape);
    profiler::set_position(position);
    if (!embedding_.empty()) input = embed(input);

    Call call(model_, method_, positions_ == "none" ? 1 : 2);
    call.set_input(0, input);
    if (positions_ != "none") {
      const int64_t length = positions_ == "each" ? shape[1] : 1;
      std::vector<int64_t> places(length);
      std::iota(places.begin(), places.end(), position);
      call.set_input(1, int64_tensor(places, 1, &length));
    }
    call.run();
    const auto logits = std::get<TensorView>(call.output(0));
    const int64_t vocabulary = logits.shape[logits.rank - 1];
    const int64_t row = logits.rank == 3 ? std::min(logits.shape[1], count) - 1 : 0;
    return logits.dtype == DType::kFloat
               ? place_of_largest<int32_t>(logits.data, row * vocabulary, vocabulary)
               : place_of_largest<int16_t>(logits.data, row * vocabulary, vocabulary);
  }

 private:
  TensorView embed(const TensorView& tokens) {
    Call call(model_, model_.method_index(embedding_), 1);
    call.set_input(0, tokens);
    call.run();
    const auto made = std::get<TensorView>(call.output(0));
    embedded_shape_.assign(made.shape, made.shape + made.rank);
    embedded_.resize(made.nbytes);
    copy_tensor(made, embedded_.data());
    return {made.dtype, made.rank, embedded_shape_.data(), nullptr, embedded_.data(), made.nbytes};
  }

  Model& model_;
  size_t method_;
  std::string embedding_;
  std::string positions_;
  int64_t padded_to_;
  std::vector<int64_t> embedded_shape_;
  std::string embedded_;
};

}  // namespace

void generate(Model& model, const Step& step, Reply& reply) {
  Feeder prefill(model, step, "prefill"), decode(model, step, "decode");
  const bool cached = step.text("positions") != "none";
  const int64_t start = step.number("start"), piece = step.number("piece");
  const int64_t wanted = step.number("tokens");
  std::vector<int64_t> tokens = to_numbers(step.text("prompt")), times;
  const auto prompt = static_cast<int64_t>(tokens.size());

  profiler::set_tag(step.text("prefill_tag"));
  int64_t next = 0;
  int64_t began = now_ns();
  for (int64_t done = 0; done < prompt; done += piece) {
    next = prefill.feed(&tokens[done], std::min(piece, prompt - done), start + done);
  }
  times.push_back(now_ns() - began);
  tokens.push_back(next);

  profiler::set_tag(step.text("decode_tag"));
  for (int64_t known = prompt + 1; known < prompt + wanted; ++known) {
    began = now_ns();
    next = cached ? decode.feed(&tokens.back(), 1, start + known - 1)
                  : decode.feed(tokens.data(), known, 0);
    times.push_back(now_ns() - began);
    tokens.push_back(next);
  }
  profiler::set_tag("");
  profiler::set_position(-1);
  reply.put("tokens", from_numbers(&tokens[prompt], wanted));
  reply.write_times(0, times);
}

}  // namespace etprof::job
