// The command line, whose names are those of ExecuTorch's own executor_runner.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace etprof::runner {

enum class Printing { kNone, kSummary, kAll };

struct Flags {
  bool help = false;
  std::string model_path = "model.pte";
  std::vector<std::string> data_paths;
  std::vector<std::string> libraries;
  std::string method_name;
  std::vector<std::string> inputs;
  std::vector<std::vector<int64_t>> input_shapes;
  // For a bundled program: which test case, and how close its outputs must be.
  int64_t testset_idx = 0;
  double bundle_rtol = 0.01;
  double bundle_atol = 0.01;
  int64_t num_executions = 1;
  // 0 is the default count.
  int32_t cpu_threads = 0;
  std::string etdump_path;
  std::string output_file;
  Printing print_output = Printing::kSummary;
};

extern const char kUsage[];

// `arguments` leaves out the program's name. Throws std::invalid_argument with the fix.
Flags parse_flags(const std::vector<std::string>& arguments);

}  // namespace etprof::runner
