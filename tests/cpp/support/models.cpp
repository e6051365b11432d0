#include "support/models.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "input_data.h"

namespace etprof::test {
namespace {

Floats first_output(Call& call) {
  call.run();
  const auto output = std::get<TensorView>(call.output(0));
  Floats values((output.nbytes + sizeof(float) - 1) / sizeof(float));
  copy_tensor(output, values.data());
  return values;
}

}  // namespace

std::string path_of(const std::string& file) { return ETPROF_MODELS "/" + file; }

std::string read_file(const std::string& path) {
  std::ostringstream bytes;
  const std::ifstream stream(path, std::ios::binary);
  if (!stream) throw std::runtime_error("Cannot read " + path);
  bytes << stream.rdbuf();
  return bytes.str();
}

void write_file(const std::string& path, const std::string& bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

std::string replaced(std::string bytes, const std::string& from, const std::string& to) {
  REQUIRE(bytes.find(from) != std::string::npos);
  for (size_t at = 0; (at = bytes.find(from, at)) != std::string::npos; at += to.size()) {
    bytes.replace(at, from.size(), to);
  }
  return bytes;
}

LoadOptions with_data(const std::vector<std::string>& paths) {
  LoadOptions options;
  options.threads = 1;
  for (const std::string& path : paths) options.data.push_back(PathSource{path});
  return options;
}

Model load(const std::string& name, const LoadOptions& options) {
  return Model(PathSource{path_of(name + ".pte")}, options);
}

TensorView view(const Floats& data, const Shape& shape, const uint8_t* dim_order) {
  return {DType::kFloat, shape.size(), shape.data(), dim_order, data.data(), 4 * data.size()};
}

Floats run(Model& model, const std::vector<Value>& inputs) {
  Call call(model, 0, inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) call.set_input(i, inputs[i]);
  return first_output(call);
}

Floats run_ones(Model& model, int times) {
  const runner::InputData ones(model.methods()[0], {});
  Floats output;
  for (int i = 0; i < times; ++i) {
    Call call(model, 0, model.methods()[0].inputs.size());
    ones.give_to(call);
    output = first_output(call);
  }
  return output;
}

Error refused(const std::function<void()>& action, const std::vector<std::string>& words) {
  try {
    action();
  } catch (const Error& error) {
    const std::string message = error.what();
    for (const std::string& word : words) CHECK_HOLDS(message, word);
    return error;
  }
  FAIL_CHECK("nothing was thrown");
  return Error(ErrorCode::kOk, "");
}

int in_child(const std::function<void()>& action) {
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    try {
      action();
    } catch (...) {
      _exit(1);
    }
    _exit(0);
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  return status;
}

Sandbox::Sandbox() : folder_(std::filesystem::temp_directory_path() / "etprof-test-XXXXXX") {
  REQUIRE(mkdtemp(folder_.data()));
}

Sandbox::~Sandbox() {
  profiler::disable();
  profiler::clear();
  profiler::set_tag("");
  profiler::set_position(-1);
  profiler::set_phone_state(-1, -1);
  std::filesystem::remove_all(folder_);
}

std::string Sandbox::file(const std::string& name, const std::string& bytes) const {
  // A new file, since some file systems flush one that is truncated and written again.
  std::filesystem::remove(path(name));
  write_file(path(name), bytes);
  return path(name);
}

std::vector<std::string> Sandbox::listing() const {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
    names.push_back(entry.path().filename());
  }
  std::sort(names.begin(), names.end());
  return names;
}

}  // namespace etprof::test
