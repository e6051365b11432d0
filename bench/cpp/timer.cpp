// Usage: etprof_timer MODEL INPUT...
//
// Answers each line "COMMAND N" with a line of numbers, so that the caller can interleave rounds.
//
//   enable, enable_runs   Starts a capture at that level and fills it. Gives the events in a run.
//   off, on               N runs on our core. Gives nanoseconds of CPU time per run.
//   module, etdumpgen, clock_only   Like off, on ExecuTorch's Module with that tracer.
//   pair_off, pair_on, pair_module, pair_clock_only   The same on two threads, each with a model
//                         of its own, in elapsed time.
//   noting                Like off, for noting a run's start and end in a journal, and no more.
//   clock                 Like off, for one reading of CLOCK_MONOTONIC, as System.nanoTime() is.
//   copy                  Like off, for one memcpy of as many bytes as the inputs and outputs have.
//   bytes                 Bytes per event in a file of N runs: ours, then ETDumpGen's.
//   save                  Writes ETDumpGen's file of N runs to the path on the next line.
//   writer                See measure_writer_stall().
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <future>
#include <iostream>
#include <map>
#include <optional>

#include "base/atomic_file.h"
#include "etprof/profiler.h"
#include "peers.h"
#include "profiling/capture.h"
#include "profiling/etdump_writer.h"
#include "writer_stall.h"

namespace etprof::bench {
namespace {

class PlainCopy {
 public:
  explicit PlainCopy(const MethodInfo& method) {
    size_t bytes = 0;
    for (const ValueInfo& input : method.inputs) bytes += input.nbytes;
    for (const ValueInfo& output : method.outputs) bytes += output.nbytes;
    from_.assign(bytes, 1);
    to_.assign(bytes, 0);
  }

  void run() {
    std::memcpy(to_.data(), from_.data(), to_.size());
    asm volatile("" ::: "memory");  // Or the compiler may drop all copies but the last.
  }

 private:
  std::vector<char> from_, to_;
};

class Noting {
 public:
  Noting() : journal_(empty_journal()) {
    std::remove(path_.c_str());
    source_.origin = {"model.pte", "0123456789abcdef", "forward", 1};
  }

  void run() {
    internal::Journal::end(journal_.begin(source_));
    journal_.count_recorded_run();
  }

 private:
  const std::string& empty_journal() {
    namespace keys = internal::trailer;
    const std::string zeros(keys::kJournalSlots * keys::kJournalSlotBytes, '\0');
    internal::write_atomically(path_, zeros.data(), zeros.size());
    return path_;
  }

  const std::string path_ = std::filesystem::temp_directory_path() / internal::random_id();
  internal::Journal journal_;
  internal::RunSource source_;
};

struct Clock {
  void run() { internal::monotonic_ns(); }
};

class Timer {
 public:
  explicit Timer(Workload workload) : workload_(std::move(workload)), ours_(workload_) {}

  std::vector<double> answer(const std::string& command, long count) {
    if (command == "enable") return {start_capture(profiler::Level::kOperators)};
    if (command == "enable_runs") return {start_capture(profiler::Level::kRuns)};
    if (command == "bytes") return bytes_per_event(count);
    if (command == "save") return {save_etdumpgen_file(count)};
    if (command == "noting") return {cpu_ns_per_run(noting_ ? *noting_ : noting_.emplace(), count)};
    if (command == "clock") return {cpu_ns_per_run(clock_, count)};
    if (command == "copy") {
      return {cpu_ns_per_run(copy_ ? *copy_ : copy_.emplace(ours_.info()), count)};
    }
    // Pausing through the switch itself keeps one capture full across the rounds, as it is in an
    // app that leaves profiling on. enable() would empty it.
    const bool on = command == "on" || command == "pair_on" || command == "writer";
    internal::recording_capture = on ? profiler::status().capture_number : 0;
    if (command == "writer") return measure_writer_stall(ours_, count);
    if (command == "off" || command == "on") return {cpu_ns_per_run(ours_, count)};
    if (command == "pair_off" || command == "pair_on") {
      return {time_pair(ours_, second(), count)};
    }
    if (command.rfind("pair_", 0) == 0) {
      const std::string name = command.substr(5);
      return {time_pair(peer(name), peer(name, 1), count)};
    }
    const double time = cpu_ns_per_run(peer(command), count);
    // Not timed, as our own file is not.
    if (command == "etdumpgen") peer(command).take_etdump();
    return {time};
  }

 private:
  OurModel& second() { return second_ ? *second_ : second_.emplace(workload_); }

  Peer& peer(const std::string& name, int copy = 0) {
    if (const auto known = peers_.find({name, copy}); known != peers_.end()) return known->second;
    std::unique_ptr<executorch::runtime::EventTracer> tracer;
    if (name == "etdumpgen") tracer = std::make_unique<executorch::etdump::ETDumpGen>();
    if (name == "clock_only") tracer = make_clock_only_tracer();
    if (!tracer && name != "module") throw std::invalid_argument("There is no command " + name);
    return peers_.try_emplace({name, copy}, workload_, ours_, std::move(tracer)).first->second;
  }

  double start_capture(profiler::Level level) {
    profiler::Options options;
    options.level = level;
    profiler::enable(options);
    ours_.run();
    const int64_t before = profiler::status().bytes;
    ours_.run();
    const int64_t run_bytes = profiler::status().bytes - before - internal::kBytesPerRun;
    // A large model would take minutes to fill it, and does not notice whether it is full.
    const long runs_to_fill = options.max_bytes / (run_bytes + internal::kBytesPerRun);
    if (cpu_ns_per_run(ours_, 3) * runs_to_fill < 20e9) cpu_ns_per_run(ours_, runs_to_fill);
    return static_cast<double>(run_bytes / internal::kEventBytes);
  }

  std::vector<double> bytes_per_event(long runs) {
    const double events = start_capture(profiler::Level::kOperators) * runs;
    profiler::clear();
    ns_per_run(ours_, runs);
    ns_per_run(peer("etdumpgen"), runs);
    return {profiler::serialize().size() / events, peer("etdumpgen").take_etdump().size() / events};
  }

  double save_etdumpgen_file(long runs) {
    std::string path;
    std::getline(std::cin >> std::ws, path);
    ns_per_run(peer("etdumpgen"), runs);
    const std::string file = peer("etdumpgen").take_etdump();
    internal::write_atomically(path, file.data(), file.size());
    return static_cast<double>(file.size());
  }

  template <typename Runnable>
  static double time_pair(Runnable& one, Runnable& another, long runs) {
    std::atomic<int> ready = 0;
    const auto time = [&](Runnable* model) {
      for (++ready; ready < 2;) std::this_thread::yield();
      return ns_per_run(*model, runs);
    };
    auto other = std::async(std::launch::async, time, &another);
    const double mine = time(&one);
    return (mine + other.get()) / 2;
  }

  Workload workload_;
  OurModel ours_;
  std::optional<OurModel> second_;
  std::optional<PlainCopy> copy_;
  std::optional<Noting> noting_;
  Clock clock_;
  std::map<std::pair<std::string, int>, Peer> peers_;
};

}  // namespace
}  // namespace etprof::bench

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  try {
    etprof::bench::Timer timer({argv + 1, argv + argc});
    std::string command;
    for (long count; std::cin >> command >> count;) {
      for (const double number : timer.answer(command, count)) std::printf("%.3f ", number);
      std::puts("");
      std::fflush(stdout);
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
