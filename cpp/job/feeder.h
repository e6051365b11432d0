// One way of calling a language model: a method, and how tokens and positions are given to it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "etprof/model.h"
#include "invocation.h"
#include "step.h"

namespace etprof::job {

// One token's logits. They are valid until the feeder that made them is fed again or released.
struct Logits {
  DType dtype;
  const char* data;
  int64_t count;
};

class Feeder {
 public:
  // `model` is whichever is loaded under the step's name at the time of a call. `encoder` is null
  // unless the model has one.
  Feeder(const Step& step, const std::unique_ptr<Model>& model, Invocation* encoder);

  // Whether the model has a KV cache. Without one, each call takes all tokens so far.
  bool is_cached() const { return positions_ != "none"; }
  // The most tokens for one call.
  int64_t piece() const { return piece_; }

  // Runs the encoder, if there is one. Later calls take its result.
  void encode();
  // Runs the model, and keeps it locked so that its logits can be read where they lie.
  void feed(const int64_t* tokens, int64_t count, int64_t position);
  // The logits that follow a token of the last call. Some models have them for the last token only.
  Logits logits(int64_t token) const;
  // Unlocks the model. This must come before anything else uses or unloads it.
  void release() { call_.reset(); }

 private:
  TensorView embed(const TensorView& tokens);

  const std::unique_ptr<Model>& model_;
  Invocation* encoder_;
  std::string method_;
  std::string embedding_;
  std::string positions_;
  int64_t piece_;
  int64_t padded_to_;
  std::vector<int64_t> embedded_shape_;
  std::string embedded_;
  std::optional<Call> call_;
};

}  // namespace etprof::job
