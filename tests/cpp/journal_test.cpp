// What the journal holds when a process dies.
#include <sys/wait.h>

#include <cstdlib>
#include <cstring>

#include "support/models.h"
#include "support/scripted_backend.h"
#include "trailer_keys.h"

namespace etprof::test {
namespace {

namespace keys = internal::trailer;

template <typename Number>
Number number_at(const std::string& bytes, size_t at) {
  Number number;
  std::memcpy(&number, bytes.data() + at, sizeof number);
  return number;
}

// The text of each run that is under way.
std::vector<std::string> open_runs(const std::string& journal) {
  std::vector<std::string> runs;
  for (size_t at = keys::kJournalSlotBytes; at < journal.size(); at += keys::kJournalSlotBytes) {
    if (number_at<int32_t>(journal, at + keys::kJournalStateAt) == 0) continue;
    const auto size = number_at<int32_t>(journal, at + keys::kJournalTextAt);
    runs.push_back(journal.substr(at + keys::kJournalTextAt + 4, size));
  }
  return runs;
}

const std::string kEmptyJournal(keys::kJournalSlots* keys::kJournalSlotBytes, '\0');

TEST("a run that ends the process stays in the journal, whether or not it was sampled") {
  for (const double rate : {1.0, 0.0}) {
    profiler::Options options;
    options.sample_rate = rate;
    options.journal_path = file("journal", kEmptyJournal);
    const int status = in_child([&] {
      profiler::enable(options);
      ScriptedModel model;
      profiler::set_tag("a longer tag than the last");
      model.run();
      model.run();
      profiler::set_tag("last");
      model.run([](Tracer*) { std::_Exit(9); });
    });
    CHECK(WEXITSTATUS(status) == 9);
    const std::string journal = read_file(options.journal_path);
    const std::vector<std::string> runs = open_runs(journal);
    REQUIRE(runs.size() == 1);
    CHECK(replaced(runs[0], std::string(1, '\0'), " ").substr(runs[0].size() - 12) ==
          "forward last");
    CHECK(number_at<int64_t>(journal, keys::kJournalRecordedAt) == 2 * rate);
  }
}

TEST("a run that throws leaves the journal") {
  for (const auto level : {profiler::Level::kRuns, profiler::Level::kOperators}) {
    profiler::Options options;
    options.level = level;
    options.journal_path = file("journal" + std::to_string(static_cast<int>(level)), kEmptyJournal);
    profiler::enable(options);
    ScriptedModel model;
    CHECK_THROWS(model.run([&](Tracer*) {
      CHECK(open_runs(read_file(options.journal_path)).size() == 1);
      throw std::runtime_error("from a backend");
    }));
    CHECK(open_runs(read_file(options.journal_path)).empty());
  }
}

TEST("a journal that is missing or cut short is refused") {
  profiler::Options options;
  for (const std::string& journal : {path("missing"), file("short", "ETPF")}) {
    options.journal_path = journal;
    refused([&] { profiler::enable(options); }, {"journal"});
  }
}

}  // namespace
}  // namespace etprof::test
