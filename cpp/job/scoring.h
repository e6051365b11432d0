// How likely a language model finds each token of a text, alone or against a reference.
#pragma once

#include "feeder.h"
#include "step.h"

namespace etprof::job {

// `reference` is null unless the step names a second model.
void score(Feeder& feeder, Feeder* reference, const Step& step, Reply& reply);

}  // namespace etprof::job
