// Random calls from several threads, judged afterwards against a model of what must be captured.
#include <atomic>
#include <future>
#include <map>
#include <mutex>
#include <random>
#include <set>
#include <thread>

#include "base/system.h"
#include "profiling/method_profile.h"
#include "support/models.h"
#include "support/trace.h"

namespace etprof::test {
namespace {

constexpr int kThreads = 4;

template <typename Work>
void on_every_thread(Work work) {
  std::vector<std::future<void>> threads;
  for (int i = 0; i < kThreads; ++i) threads.push_back(std::async(std::launch::async, work, i));
  for (auto& thread : threads) thread.get();
}

// When a call began and returned, on a clock that counts.
struct During {
  bool precedes(const During& other) const { return end < other.start; }
  int64_t start;
  int64_t end;
};

enum class Flip { kEnable, kDisable, kClear };
// A model's name, and the run's sequence.
using RunId = std::pair<std::string, int64_t>;

// What one thread did, or all.
struct History {
  struct Ran {
    During during;
    int64_t thread;
  };
  std::map<RunId, Ran> runs;
  std::vector<std::pair<During, Trace>> readings;
};

class RandomCalls {
 public:
  explicit RandomCalls(const Sandbox& sandbox) : sandbox_(sandbox) {}

  History act(uint32_t seed, int steps) {
    History history;
    std::mt19937 random(seed);
    for (int step = 0; step < steps; ++step) {
      auto& slot = slots_[random() % std::size(slots_)];
      const uint32_t choice = random() % 100;
      const std::string name = std::to_string(seed) + "." + std::to_string(step);
      if (choice < 8) {
        std::atomic_store(&slot, load_counter(name));
      } else if (choice < 10) {
        std::atomic_load(&slot)->model.destroy();
      } else if (choice < 18) {
        flip(choice < 14 ? Flip::kEnable : choice < 16 ? Flip::kDisable : Flip::kClear);
      } else if (choice < 28) {
        read(history, choice == 18 ? sandbox_.path(name) : "");
      } else {
        run_counter(history, *std::atomic_load(&slot));
      }
      if (random() % 4 == 0) std::this_thread::yield();
    }
    return history;
  }

  // Whether a reading must hold the run, may not, or may either way because calls overlapped.
  std::optional<bool> is_captured(During ran, During read) const {
    if (read.precedes(ran)) return false;
    bool on = false, certain = ran.precedes(read);
    bool may_be_on = false;
    for (const auto& [during, kind] : flips_) {
      if (read.precedes(during)) break;
      if (during.precedes(ran)) {
        if (kind != Flip::kClear) on = may_be_on = kind == Flip::kEnable;
      } else if (!ran.precedes(during)) {
        certain = false;
        may_be_on |= kind == Flip::kEnable;
      } else if (kind != Flip::kDisable) {
        if (during.precedes(read)) return false;
        certain = false;
      }
    }
    if (!may_be_on) return false;
    return certain ? std::optional(on) : std::nullopt;
  }

 private:
  struct Counter {
    Counter(const std::string& program, const std::string& unique_name)
        : name(unique_name),
          model(BufferSource{program.data(), program.size(), name}, with_data()) {}
    std::string name;
    Model model;
  };

  std::shared_ptr<Counter> load_counter(const std::string& name) const {
    return std::make_shared<Counter>(program_, name);
  }

  // ThreadSanitizer ignores fences, so this clock orders the calls without hiding a race from it.
  template <typename Action>
  During timed(Action action) {
    const auto tick = [&] {
      std::atomic_thread_fence(std::memory_order_seq_cst);
      const int64_t now = clock_.fetch_add(1, std::memory_order_relaxed);
      std::atomic_thread_fence(std::memory_order_seq_cst);
      return now;
    };
    const int64_t start = tick();
    action();
    return {start, tick()};
  }

  // Flips take turns with each other, but with no other call.
  void flip(Flip kind) {
    const std::lock_guard lock(flip_mutex_);
    const auto enable = [] { profiler::enable(); };
    void (*const calls[])() = {enable, profiler::disable, profiler::clear};
    flips_.emplace_back(timed(calls[static_cast<int>(kind)]), kind);
  }

  void read(History& history, const std::string& path) {
    std::vector<uint8_t> bytes;
    const During during = timed([&] {
      profiler::status();
      if (path.empty()) return void(bytes = profiler::serialize());
      try {
        profiler::write(path);
      } catch (const Error& error) {
        CHECK(error.code() == ErrorCode::kInvalidState);
        return;
      }
      const std::string file = read_file(path);
      bytes.assign(file.begin(), file.end());
    });
    history.readings.emplace_back(during, parse_trace(bytes));
  }

  void run_counter(History& history, Counter& counter) {
    Floats total;
    try {
      const During during = timed([&] { total = run_ones(counter.model); });
      CHECK(total == Floats(4, total[0]));
      history.runs[{counter.name, total[0] - 1}] = {during, internal::thread_id()};
    } catch (const DestroyedError&) {
    }
  }

  const Sandbox& sandbox_;
  const std::string program_ = read_file(path_of("counter.pte"));
  std::shared_ptr<Counter> slots_[3] = {load_counter("a"), load_counter("b"), load_counter("c")};
  std::atomic<int64_t> clock_ = 0;
  std::mutex flip_mutex_;
  std::vector<std::pair<During, Flip>> flips_;
};

TEST("random calls from several threads capture exactly what they should") {
  int64_t judged[2] = {};
  for (uint32_t seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    profiler::disable();
    profiler::clear();
    RandomCalls calls(*this);
    History histories[kThreads], all;
    on_every_thread([&](int i) { histories[i] = calls.act(seed * kThreads + i, 200); });
    for (History& history : histories) {
      all.runs.merge(history.runs);
      REQUIRE_MESSAGE(history.runs.empty(), "two runs of one counter gave the same total");
      all.readings.insert(all.readings.end(), history.readings.begin(), history.readings.end());
    }
    for (const auto& [id, ran] : all.runs) {
      REQUIRE_MESSAGE((id.second == 0 || all.runs.count({id.first, id.second - 1})),
                      "a hidden run");
    }
    for (const auto& [during, trace] : all.readings) {
      std::set<RunId> held;
      for (const TraceRun& recorded : trace.runs) {
        REQUIRE(is_whole(recorded));
        if (recorded.name == "Default") continue;
        const RunId id{recorded.model, recorded.sequence};
        REQUIRE(held.insert(id).second);
        REQUIRE(recorded.thread == all.runs.at(id).thread);
      }
      for (const auto& [id, ran] : all.runs) {
        const auto wanted = calls.is_captured(ran.during, during);
        if (!wanted) continue;
        ++judged[*wanted];
        if (*wanted != held.count(id)) FAIL("run ", id.second, " of ", id.first, ": ", *wanted);
      }
    }
  }
  CHECK(judged[false] > 1000);
  CHECK(judged[true] > 1000);
}

TEST("a small capture that is read and taken while it overflows accounts for every run") {
  profiler::Options options;
  options.max_bytes = 8000;
  profiler::enable(options);
  std::atomic<int> running = 2;
  std::atomic<int64_t> taken = 0;
  on_every_thread([&](int thread) {
    if (thread < 2) {
      Model add = load("add");
      for (int i = 0; i < 200; ++i) {
        profiler::set_tag(std::to_string(i % 3));
        run_ones(add, 100);
      }
      --running;
      return;
    }
    for (int turn = 0; running > 0; ++turn, std::this_thread::yield()) {
      const bool takes = thread == 2 && turn % 8 == 0;
      const auto batch = takes ? profiler::detach() : std::nullopt;
      const Trace trace = parse_trace(batch ? batch->encode() : profiler::serialize());
      for (const TraceRun& recorded : trace.runs) CHECK(is_whole(recorded));
      if (!batch) continue;
      int64_t timed = std::stoll(trace.value_of("uncounted_runs"));
      for (const TraceContext& context : trace.contexts) timed += context.timed();
      CHECK(timed == batch->runs() + batch->dropped());
      taken += trace.sequences().size() + std::stoll(trace.value_of("dropped_runs"));
    }
  });
  CHECK(taken + profiler::status().runs_kept + profiler::status().runs_dropped == 40'000);
}

TEST("threads that race for the last runs never pass max_runs") {
  Model first = load("add"), second = load("add");
  profiler::Options options;
  options.max_runs = 100;
  for (int round = 0; round < 20; ++round) {
    profiler::enable(options);
    on_every_thread([&](int thread) { run_ones(thread % 2 ? first : second, 50); });
    CHECK(profiler::status().runs_kept == 100);
  }
}

// A method reads the switch twice, nanoseconds apart. Only a bare store is fast enough to land
// between the two often.
TEST("profiling may be disabled just as a method meets its first capture") {
  profiler::enable();
  const int64_t number = profiler::status().capture_number;
  std::atomic<bool> done = false;
  auto flipping = std::async(std::launch::async, [&] {
    for (int64_t flips = 0; !done; ++flips) internal::recording_capture = flips % 2 * number;
  });
  int64_t traced = 0;
  for (int i = 0; i < 5000; ++i) {
    internal::MethodProfile profile({"model", "", "forward", 1});
    static_cast<void>(profile.load([&](internal::et::EventTracer* tracer) {
      traced += tracer != nullptr;
      return internal::et::Error::Ok;
    }));
  }
  done = true;
  flipping.get();
  CHECK(profiler::status().loads_kept == traced);
}

TEST("a delegated model that is destroyed under its callers is right until then") {
  Model reference = load("mixed_xnnpack");
  const Floats wanted = run_ones(reference);
  for (int round = 0; round < 10; ++round) {
    profiler::enable();
    Model shared = load("mixed_xnnpack");
    on_every_thread([&](int thread) {
      if (thread == 0) {
        Model own = load("mixed_xnnpack");
        CHECK(run_ones(own, 5) == wanted);
        return shared.destroy();
      }
      try {
        for (;; std::this_thread::yield()) CHECK(run_ones(shared) == wanted);
      } catch (const DestroyedError&) {
        shared.destroy();
      }
    });
  }
}

}  // namespace
}  // namespace etprof::test
