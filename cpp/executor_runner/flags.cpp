#include "flags.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <string_view>

#include "etprof/runtime.h"

namespace etprof::runner {

const char kUsage[] = R"(Runs an ExecuTorch model and prints its outputs.

Usage: executor_runner --model_path FILE [FLAGS]

  --model_path FILE     The .pte or bundled .bpte program (default: model.pte)
  --data_path FILE      A .ptd file with weights; repeat it for several. Also --ptd_path
  --library FILE        A shared library with your own kernels or backend; repeatable
  --method_name NAME    The method to run (default: forward, or else the first)
  --inputs FILE,...     One file of raw bytes for each input (default: tensors of ones)
  --input_shapes LIST   A shape for each input, as in 1x3x64x64,1x8 (default: the largest)
  --num_executions N    How many times to run it (default: 1)
  --cpu_threads N       Size of the thread pool (default: -1, the fast cores)
  --etdump_path FILE    Profile, and write the trace there
  --output_file BASE    Write each tensor output's raw bytes to BASE-0.bin, BASE-1.bin...
  --testset_idx N       Which of a bundled program's test cases to run and check (default: 0)
  --bundle_rtol X       How close its outputs must be, with --bundle_atol (default: 0.01 each)
  --print_output MODE   none, summary (default: 100 elements from each end) or all

Write --flag value or --flag=value. The exit status is 0; 1 if a test case's outputs are wrong;
or 2 after a message.

Example: executor_runner --model_path m.pte --data_path m.ptd --etdump_path m.etdump
)";

namespace {

[[noreturn]] void refuse(const std::string& problem) {
  throw std::invalid_argument(problem + " See --help.");
}

int64_t to_integer(const std::string& flag, const std::string& text, int64_t least, int64_t most) {
  int64_t value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end || value < least || value > most) {
    refuse("--" + flag + " is '" + text + "'. Give a whole number from " + std::to_string(least) +
           " to " + std::to_string(most) + ".");
  }
  return value;
}

double to_tolerance(const std::string& flag, const std::string& text) {
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (text.empty() || *end != '\0' || !(value >= 0)) {
    refuse("--" + flag + " is '" + text + "'. Give a number of 0 or more.");
  }
  return value;
}

std::optional<Printing> to_printing(std::string text) {
  for (char& c : text) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  if (text == "none" || text == "false") return Printing::kNone;
  if (text == "summary" || text == "true") return Printing::kSummary;
  if (text == "all") return Printing::kAll;
  return std::nullopt;
}

// Leaves out empty parts.
std::vector<std::string> split(std::string_view list, char separator) {
  std::vector<std::string> parts;
  while (!list.empty()) {
    const size_t size = std::min(list.find(separator), list.size());
    if (size > 0) parts.emplace_back(list.substr(0, size));
    list.remove_prefix(std::min(size + 1, list.size()));
  }
  return parts;
}

std::vector<std::vector<int64_t>> to_shapes(const std::string& flag, std::string_view list) {
  std::vector<std::vector<int64_t>> shapes;
  for (const std::string& text : split(list, ',')) {
    std::vector<int64_t>& shape = shapes.emplace_back();
    for (const std::string& size : split(text, 'x')) {
      shape.push_back(to_integer(flag, size, 0, INT32_MAX));
    }
  }
  return shapes;
}

// `value` is asked for only once the flag is known, so that an unknown flag is named as such.
template <typename GetValue>
void set_flag(Flags& flags, const std::string& name, GetValue value) {
  if (name == "model_path") {
    flags.model_path = value();
  } else if (name == "data_path" || name == "ptd_path") {
    // Scripts pass an empty one for "none".
    if (std::string path = value(); !path.empty()) flags.data_paths.push_back(std::move(path));
  } else if (name == "library") {
    flags.libraries.push_back(value());
  } else if (name == "method_name") {
    flags.method_name = value();
  } else if (name == "inputs") {
    for (std::string& path : split(value(), ',')) flags.inputs.push_back(std::move(path));
  } else if (name == "input_shapes") {
    flags.input_shapes = to_shapes(name, value());
  } else if (name == "testset_idx") {
    flags.testset_idx = to_integer(name, value(), 0, UINT32_MAX);
  } else if (name == "bundle_rtol") {
    flags.bundle_rtol = to_tolerance(name, value());
  } else if (name == "bundle_atol") {
    flags.bundle_atol = to_tolerance(name, value());
  } else if (name == "num_executions") {
    flags.num_executions = to_integer(name, value(), 1, UINT32_MAX);
  } else if (name == "cpu_threads") {
    flags.cpu_threads = std::max<int32_t>(0, to_integer(name, value(), -1, kMaxThreads));
  } else if (name == "etdump_path") {
    flags.etdump_path = value();
  } else if (name == "output_file") {
    flags.output_file = value();
  } else if (name == "print_output") {
    const std::string mode = value();
    const auto printing = to_printing(mode);
    if (!printing) refuse("--print_output is '" + mode + "'. Give none, summary or all.");
    flags.print_output = *printing;
  } else {
    refuse("There is no flag --" + name + ".");
  }
}

}  // namespace

Flags parse_flags(const std::vector<std::string>& arguments) {
  Flags flags;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& argument = arguments[i];
    // Like gflags, which upstream uses: one dash or two, and a dash for an underscore.
    const size_t dashes = argument.find_first_not_of('-');
    if (dashes != 1 && dashes != 2) {
      refuse("'" + argument + "' is no flag. Name the model with --model_path.");
    }
    const size_t equals = argument.find('=');
    std::string name = argument.substr(dashes, equals - dashes);
    std::replace(name.begin(), name.end(), '-', '_');
    if (name == "help" || name == "h") {
      flags.help = true;
      break;
    }
    set_flag(flags, name, [&]() -> std::string {
      if (equals != std::string::npos) return argument.substr(equals + 1);
      if (i + 1 < arguments.size() && arguments[i + 1].rfind("--", 0) != 0) return arguments[++i];
      // ExecuTorch's example_runner has this one as a switch.
      if (name == "print_output") return "summary";
      refuse("--" + name + " needs a value.");
    });
  }
  return flags;
}

}  // namespace etprof::runner
