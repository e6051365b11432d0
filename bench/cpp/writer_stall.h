#pragma once

#include <vector>

#include "subject.h"

namespace etprof::bench {

// Runs `subject` without pause while another thread writes the capture `writes` times. Gives the
// median run, the longest hold-up, the number of runs that waited, the number of runs, and the 99th
// percentile of all runs. Times are in nanoseconds.
std::vector<double> measure_writer_stall(Subject& subject, long writes);

}  // namespace etprof::bench
