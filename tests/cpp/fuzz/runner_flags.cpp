// executor_runner's command line, one argument a line.
#include <sstream>
#include <stdexcept>

#include "etprof/runtime.h"
#include "flags.h"
#include "fuzz.h"

void fuzz(std::string_view bytes) {
  std::istringstream lines{std::string(bytes)};
  std::vector<std::string> arguments;
  for (std::string line; std::getline(lines, line);) arguments.push_back(line);
  try {
    const auto flags = etprof::runner::parse_flags(arguments);
    require(flags.num_executions >= 1);
    require(flags.cpu_threads >= 0 && flags.cpu_threads <= etprof::kMaxThreads);
  } catch (const std::invalid_argument&) {
  }
}
