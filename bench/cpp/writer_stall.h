#pragma once

#include <vector>

#include "our_model.h"

namespace etprof::bench {

// Runs `model` without pause while another thread writes the capture `writes` times. Gives the
// median run, the longest hold-up, the number of runs that waited, the number of runs, and the 99th
// percentile of all runs. Times are in nanoseconds.
std::vector<double> measure_writer_stall(OurModel& model, long writes);

}  // namespace etprof::bench
