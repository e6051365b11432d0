// A language model's loop: the prompt in pieces, then the likeliest token again and again.
#pragma once

#include "etprof/model.h"
#include "step.h"

namespace etprof::job {

void generate(Model& model, const Step& step, Reply& reply);

}  // namespace etprof::job
