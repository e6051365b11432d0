#include <chrono>
#include <cinttypes>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "base/atomic_file.h"
#include "base/text.h"
#include "bundled_case.h"
#include "etprof/model.h"
#include "etprof/profiler.h"
#include "etprof/runtime.h"
#include "flags.h"
#include "input_data.h"
#include "library.h"
#include "tensor_text.h"

namespace etprof::runner {
namespace {

constexpr size_t kSummaryEdge = 100;

// ExecuTorch aborts after a fatal line, as some kernels do on a bad value.
void exit_if_fatal(char level, const char* line) {
  if (level != 'F') return;
  std::fprintf(stderr, "executor_runner: ExecuTorch gave up: %s. Check the model and its inputs.\n",
               line);
  std::_Exit(2);
}

LoadOptions load_options(const Flags& flags) {
  LoadOptions options;
  options.threads = flags.cpu_threads;
  for (const std::string& path : flags.data_paths) options.data.push_back(PathSource{path});
  return options;
}

size_t choose_method(const Model& model, const std::string& name) {
  if (!name.empty()) return model.method_index(name);
  for (size_t i = 0; i < model.methods().size(); ++i) {
    if (model.methods()[i].name == "forward") return i;
  }
  return 0;
}

void report_outputs(const Call& call, const Flags& flags) {
  for (size_t i = 0; i < call.output_count(); ++i) {
    const Value output = call.output(i);
    const auto* tensor = std::get_if<TensorView>(&output);
    if (tensor && !flags.output_file.empty()) {
      const std::string path = internal::format("%s-%zu.bin", flags.output_file.c_str(), i);
      const std::string bytes = row_major_bytes(*tensor);
      internal::write_atomically(path, bytes.data(), bytes.size());
      std::fprintf(stderr, "Output %zu written to %s.\n", i, path.c_str());
    }
    if (flags.print_output != Printing::kNone) {
      const size_t edge = flags.print_output == Printing::kAll ? SIZE_MAX : kSummaryEdge;
      std::printf("OutputX %zu: %s\n", i, to_text(output, edge).c_str());
    }
  }
}

void write_trace(const std::string& path) {
  profiler::write(path);
  std::fprintf(stderr, "ETDump written to file '%s'.\n", path.c_str());
  const profiler::Status status = profiler::status();
  if (status.runs_dropped > 0) {
    std::fprintf(stderr, "It holds the last %" PRId64 " runs; %" PRId64 " did not fit.\n",
                 status.runs_kept, status.runs_dropped);
  }
}

// Gives the exit status.
int run(const Flags& flags) {
  for (const std::string& path : flags.libraries) load_library(path);
  if (!flags.etdump_path.empty()) {
    profiler::Options options;
    options.max_bytes = int64_t{256} << 20;  // Unlike an app, this process is here to profile.
    profiler::enable(options);
  }
  Model model(PathSource{flags.model_path}, load_options(flags));
  std::fprintf(stderr, "Model file %s is loaded.\n", flags.model_path.c_str());
  for (const DataFileInfo& file : model.data_files()) {
    std::fprintf(stderr, "Data file %s is loaded. It has %zu keys.\n", file.name.c_str(),
                 file.keys);
  }
  const size_t index = choose_method(model, flags.method_name);
  const MethodInfo& method = model.methods()[index];
  std::fprintf(stderr, "Using method %s with %d thread(s).\n", method.name.c_str(),
               model.thread_count());

  const auto test = flags.inputs.empty() && flags.input_shapes.empty()
                        ? BundledCase::read(flags.model_path, method.name, flags.testset_idx)
                        : nullptr;
  const auto inputs =
      test ? nullptr : std::make_unique<InputData>(method, flags.inputs, flags.input_shapes);
  Call call(model, index, test ? test->input_count() : method.inputs.size());
  std::string wrong;
  std::chrono::duration<double, std::milli> elapsed{};
  for (int64_t i = 0; i < flags.num_executions; ++i) {
    test ? test->give_to(call) : inputs->give_to(call);
    const auto start = std::chrono::steady_clock::now();
    call.run();
    elapsed += std::chrono::steady_clock::now() - start;
    // Only the first run of a model with state has the answer that the case holds.
    if (test && i == 0) wrong = test->difference(call, flags.bundle_rtol, flags.bundle_atol);
  }
  std::printf("Model executed successfully %" PRId64 " time(s) in %f ms.\n", flags.num_executions,
              elapsed.count());
  report_outputs(call, flags);
  if (!flags.etdump_path.empty()) write_trace(flags.etdump_path);
  if (test) {
    std::printf("Test case %" PRId64 " %s%s\n", flags.testset_idx,
                wrong.empty() ? "passed." : "FAILED. ", wrong.c_str());
  }
  return wrong.empty() ? 0 : 1;
}

}  // namespace
}  // namespace etprof::runner

int main(int argc, char** argv) {
  using namespace etprof::runner;
  // A write to a closed pipe, or past the limit on a file's size, then fails like any other.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  etprof::set_log_sink(exit_if_fatal);
  try {
    const Flags flags = parse_flags({argv + 1, argv + argc});
    if (flags.help) {
      std::fputs(kUsage, stdout);
      return 0;
    }
    const int status = run(flags);
    if (std::fflush(stdout) != 0 || std::ferror(stdout)) {
      throw std::runtime_error("Cannot write to standard output: it is closed or full.");
    }
    return status;
  } catch (const std::bad_alloc&) {
    std::fputs("executor_runner: There is not enough memory.\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "executor_runner: %s\n", error.what());
  }
  return 2;
}
