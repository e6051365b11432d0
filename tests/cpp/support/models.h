// Loading and running the models of tests/models, and checking what is refused.
#pragma once

#include <doctest/doctest.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "etprof/model.h"
#include "etprof/profiler.h"

namespace etprof::test {

using Floats = std::vector<float>;
using Shape = std::vector<int64_t>;

// Of a file in tests/models.
std::string path_of(const std::string& file);
std::string read_file(const std::string& path);
void write_file(const std::string& path, const std::string& bytes);
// With every `from` replaced.
std::string replaced(std::string bytes, const std::string& from, const std::string& to);

// One thread, so that results are the same bits every time.
LoadOptions with_data(const std::vector<std::string>& paths = {});
Model load(const std::string& name, const LoadOptions& options = with_data());

// The view borrows both arguments.
TensorView view(const Floats& data, const Shape& shape, const uint8_t* dim_order = nullptr);
// These run the first method, and give its first output in row-major order.
Floats run(Model& model, const std::vector<Value>& inputs);
Floats run_ones(Model& model, int times = 1);

// Checks that `action` throws an Error whose message holds all the words, and gives it.
Error refused(const std::function<void()>& action, const std::vector<std::string>& words = {});

// Runs `action` in a forked process, and gives its wait status.
int in_child(const std::function<void()>& action);

// The fixture: a temporary folder, and a profiler that is left off and empty.
class Sandbox {
 public:
  Sandbox();
  ~Sandbox();

  std::string path(const std::string& name) const { return folder_ + "/" + name; }
  // Writes a file, and gives its path.
  std::string file(const std::string& name, const std::string& bytes) const;
  std::vector<std::string> listing() const;

 private:
  std::string folder_;
};

}  // namespace etprof::test

#define CHECK_HOLDS(text, part) \
  CHECK_MESSAGE((text).find(part) != std::string::npos, (text), " lacks ", std::string(part))
#define TEST(name) TEST_CASE_FIXTURE(Sandbox, name)
