#include "generation.h"

#include <algorithm>

#include "etprof/profiler.h"
#include "pacing.h"

namespace etprof::job {
namespace {

// Floats of every format are ordered as their bits are, once the negative ones are reversed.
template <typename Bits>
int64_t place_of_largest(const Logits& logits) {
  const Bits* row = reinterpret_cast<const Bits*>(logits.data);
  const auto rank = [](int32_t bits) { return bits < 0 ? bits ^ INT32_MAX : bits; };
  int64_t place = 0;
  int32_t largest = rank(row[0]);
  for (int64_t i = 1; i < logits.count; ++i) {
    if (rank(row[i]) > largest) largest = rank(row[place = i]);
  }
  return place;
}

// Returns the likeliest token to follow these.
int64_t next_token(Feeder& feeder, const int64_t* tokens, int64_t count, int64_t position) {
  feeder.feed(tokens, count, position);
  const Logits logits = feeder.logits(count - 1);
  const int64_t token = logits.dtype == DType::kFloat ? place_of_largest<int32_t>(logits)
                                                      : place_of_largest<int16_t>(logits);
  feeder.release();
  return token;
}

}  // namespace

void generate(Feeder& prefill, Feeder& decode, const Step& step, Reply& reply) {
  const int64_t start = step.number("start"), piece = prefill.piece();
  const std::vector<int64_t> stop = to_numbers(step.text("stop"));
  const std::vector<int64_t> probes = to_numbers(step.text("probes"));
  std::vector<int64_t> tokens = to_numbers(step.text("prompt")), times;
  const auto prompt = static_cast<int64_t>(tokens.size());
  const int64_t most = prompt + step.number("tokens");

  profiler::set_tag("encoder");
  int64_t next = 0;
  int64_t began = now_ns();
  prefill.encode();
  profiler::set_tag("prefill");
  for (int64_t done = 0; done < prompt; done += piece) {
    next = next_token(prefill, &tokens[done], std::min(piece, prompt - done), start + done);
  }
  times.push_back(now_ns() - began);
  tokens.push_back(next);

  profiler::set_tag("decode");
  for (int64_t known = prompt + 1; known < most; ++known) {
    if (std::find(stop.begin(), stop.end(), next) != stop.end()) break;
    const int64_t first = decode.is_cached() ? known - 1 : 0;
    began = now_ns();
    next = next_token(decode, &tokens[first], known - first, start + first);
    times.push_back(now_ns() - began);
    tokens.push_back(next);
  }

  // Probes follow with no pause, since a step after a pause is up to three times slower.
  profiler::set_tag("probe");
  for (const int64_t position : probes) next_token(decode, &next, 1, position);
  profiler::set_tag("");
  profiler::set_position(-1);
  reply.put("tokens", from_numbers(&tokens[prompt], times.size()));
  reply.write_times(0, times);
}

}  // namespace etprof::job
