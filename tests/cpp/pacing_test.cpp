#include "pacing.h"

#include <algorithm>
#include <deque>
#include <fstream>
#include <sstream>

#include "step.h"
#include "support/models.h"

namespace etprof::test {
namespace {

struct ScriptedTimes final : job::Timed {
  explicit ScriptedTimes(const std::string& text) {
    std::istringstream words(text);
    for (std::string word; words >> word;) {
      std::replace(word.begin(), word.end(), 'x', ' ');
      const std::vector<int64_t> parts = job::to_numbers(word);
      times.insert(times.end(), parts.size() == 1 ? 1 : parts[0], parts.back());
    }
  }
  int64_t time_one_run() override { return times[++made % times.size()]; }
  int64_t last_run_ns() const override { return times[made % times.size()]; }

  std::vector<int64_t> times;
  int64_t made = 0;
};

std::vector<int64_t> runs_given(const std::string& question) {
  std::istringstream parts(question);
  std::string kind, part;
  parts >> kind;
  std::getline(parts, part, '|');
  const std::vector<int64_t> given = job::to_numbers(part);
  std::deque<ScriptedTimes> scripts;
  std::vector<job::Timed*> invocations;
  while (std::getline(parts, part, '|')) invocations.push_back(&scripts.emplace_back(part));
  if (kind == "warmup") {
    const job::WarmUp made = job::warm_up(scripts[0], given[0], given[1]);
    return {made.runs, made.settled};
  }
  const auto times = job::time_in_turns(invocations, {given[0], given[1], given[2]}, given[3]);
  std::vector<int64_t> found;
  for (size_t i = 0; i < times.size(); ++i) {
    found.insert(found.end(), {static_cast<int64_t>(times[i].size()), scripts[i].made});
  }
  return found;
}

TEST("the native runner gives the runs that the contract lists") {
  std::ifstream cases(ETPROF_MODELS "/../jobs/pacing.txt");
  REQUIRE(cases);
  for (std::string line; std::getline(cases, line);) {
    if (line.empty() || line[0] == '#') continue;
    CAPTURE(line);
    const size_t equals = line.find(" = ");
    const std::vector<int64_t> found = runs_given(line.substr(0, equals));
    CHECK(job::from_numbers(found.data(), found.size()) == line.substr(equals + 3));
  }
}

}  // namespace
}  // namespace etprof::test
