// A job's steps and their replies, as python_harness/etprof/_measure/steps.py defines them.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace etprof::job {

// One line of the job: its kind, a space, and its fields as in a URL's query.
class Step {
 public:
  explicit Step(const std::string& line);

  const std::string& kind() const { return kind_; }
  // Every value of a field that may be repeated or absent.
  std::vector<std::string> list(const std::string& name) const;
  std::string text(const std::string& name) const;
  int64_t number(const std::string& name) const;

 private:
  std::string kind_;
  std::vector<std::pair<std::string, std::string>> fields_;
};

// Whole numbers with spaces between them.
std::vector<int64_t> to_numbers(const std::string& text);
std::string from_numbers(const int64_t* numbers, size_t count);

// What one step answers: a line of fields, and files that are named after the step's place.
class Reply {
 public:
  Reply(const std::string& folder, size_t place);

  void put(const std::string& name, const std::string& value);
  void put(const std::string& name, int64_t value) { put(name, std::to_string(value)); }
  const std::string& line() const { return line_; }

  std::string file(const std::string& suffix) const { return stem_ + suffix; }
  void write_times(size_t index, const std::vector<int64_t>& times) const;

 private:
  std::string stem_;
  std::string line_;
};

}  // namespace etprof::job
