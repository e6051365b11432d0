// A language model's loop: the prompt in pieces, then the likeliest token again and again.
#pragma once

#include "feeder.h"
#include "step.h"

namespace etprof::job {

void generate(Feeder& prefill, Feeder& decode, const Step& step, Reply& reply);

}  // namespace etprof::job
