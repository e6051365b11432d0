// The values of one run, in memory that Java fills and empties. Stage.java is the other side.
#pragma once

#include "etprof/metadata.h"
#include "etprof/model.h"

namespace etprof::jni {

// Java has checked that every value of the method is a tensor of a fixed shape.
void run_on_stage(Call& call, const MethodInfo& method, char* stage);

}  // namespace etprof::jni
