// etprof_job JOB FOLDER: the native runtime. It takes the same steps as dev.etprof.runner.Runner.
#include <sched.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <fstream>
#include <map>
#include <sstream>

#include "base/atomic_file.h"
#include "base/system.h"
#include "etprof/profiler.h"
#include "generation.h"
#include "invocation.h"
#include "library.h"
#include "scoring.h"

namespace etprof::job {
namespace {

// The runner ends itself this long after the time-out, in case the harness is gone.
constexpr int64_t kGraceS = 5;

void pin(const std::vector<std::string>& cores) {
#if defined(__linux__)
  cpu_set_t set;
  CPU_ZERO(&set);
  for (const std::string& core : cores) CPU_SET(std::stoi(core), &set);
  if (sched_setaffinity(0, sizeof set, &set) == 0) return;
#else
  static_cast<void>(cores);
  errno = ENOTSUP;
#endif
  throw std::runtime_error(internal::errno_text());
}

void read_status(const Step& step, Reply& reply) {
  if (step.number("reset_peak")) std::ofstream("/proc/self/clear_refs") << "5";
  std::ostringstream text;
  text << std::ifstream(step.text("path")).rdbuf();
  reply.put("text", text.str());
}

class Runner {
 public:
  // Returns false if the step failed, which its reply then says.
  bool take(const Step& step, Reply& reply) {
    try {
      dispatch(step, reply);
      return true;
    } catch (const std::bad_alloc&) {
      reply.put("error", "There is not enough memory.");
    } catch (const std::exception& error) {
      reply.put("error", error.what());
    }
    if (!running_.empty()) reply.put("culprit", running_);
    return false;
  }

 private:
  void dispatch(const Step& step, Reply& reply) {
    const std::string& kind = step.kind();
    if (kind == "begin") {
      alarm(step.number("timeout_s") + kGraceS);
      reply.put("token", step.text("token"));
    } else if (kind == "pin") {
      pin(step.list("cores"));
    } else if (kind == "start") {
      start(step, reply);
    } else if (kind == "status") {
      read_status(step, reply);
    } else if (kind == "load") {
      load(step, reply);
    } else if (kind == "unload") {
      models_[step.text("model")].reset();
    } else if (kind == "invocation") {
      invocations_[step.text("name")] =
          std::make_unique<Invocation>(step, models_[step.text("model")], running_);
    } else if (kind == "run") {
      reply.put("ns", invocation(step).time_one_run());
    } else if (kind == "outputs") {
      invocation(step).put_outputs(reply);
    } else if (kind == "rehearse") {
      rehearse(invocation(step));
    } else if (kind == "warmup") {
      const WarmUp made = warm_up(invocation(step), step.number("min_ns"), step.number("max_ns"));
      reply.put("runs", made.runs);
      reply.put("settled", made.settled);
    } else if (kind == "time") {
      time(step, reply);
    } else if (kind == "feeder") {
      feeders_[step.text("name")] = std::make_unique<Feeder>(
          step, models_[step.text("model")], invocations_[step.text("encoder")].get());
    } else if (kind == "generate") {
      generate(*feeders_.at(step.text("prefill")), *feeders_.at(step.text("decode")), step, reply);
    } else if (kind == "score") {
      score(*feeders_.at(step.text("feeder")), feeders_[step.text("reference")].get(), step, reply);
    } else if (kind == "record") {
      options_.max_bytes = step.number("capture_bytes");
      profiler::enable(options_);
    } else if (kind == "trace") {
      profiler::disable();
      profiler::write(reply.file("etdump"));
      profiler::clear();
    } else {
      throw std::invalid_argument("There is no step " + kind +
                                  ". The harness and the runner are of different versions.");
    }
  }

  Invocation& invocation(const Step& step) { return *invocations_.at(step.text("invocation")); }

  void start(const Step& step, Reply& reply) {
    const int64_t began = now_ns();
    for (const std::string& path : step.list("libraries")) runner::load_library(path);
    reply.put("ns", now_ns() - began);
    for (const std::string& label : step.list("labels")) {
      const size_t equals = label.find('=');
      options_.labels.emplace_back(label.substr(0, equals), label.substr(equals + 1));
    }
  }

  void load(const Step& step, Reply& reply) {
    LoadOptions options;
    options.threads = static_cast<int32_t>(step.number("threads"));
    for (const std::string& path : step.list("data")) options.data.push_back(PathSource{path});
    const PathSource source{step.text("path")};
    const std::vector<std::string> methods = step.list("methods");
    std::unique_ptr<Model>& model = models_[step.text("model")];
    const int64_t began = now_ns();
    model = std::make_unique<Model>(source, options);
    for (const std::string& method : methods) model->load_method(model->method_index(method));
    reply.put("ns", now_ns() - began);
    reply.put("threads", model->thread_count());
  }

  void time(const Step& step, Reply& reply) {
    std::vector<Timed*> timed;
    for (const std::string& name : step.list("invocations"))
      timed.push_back(invocations_.at(name).get());
    const Phase phase{step.number("min_runs"), step.number("max_runs"), step.number("max_ns")};
    const auto times = time_in_turns(timed, phase, step.number("rehearsed"));
    for (size_t i = 0; i < times.size(); ++i) reply.write_times(i, times[i]);
  }

  std::map<std::string, std::unique_ptr<Model>> models_;
  std::map<std::string, std::unique_ptr<Invocation>> invocations_;
  // After the models, so that a feeder unlocks its model before that is destroyed.
  std::map<std::string, std::unique_ptr<Feeder>> feeders_;
  std::string running_;
  profiler::Options options_;
};

void run_job(const std::string& path, const std::string& folder) {
  std::ifstream job(path);
  if (!job) throw std::runtime_error("Cannot read the job " + path + ".");
  Runner runner;
  std::string replies;
  size_t place = 0;
  bool going = true;
  for (std::string line; going && std::getline(job, line);) {
    Reply reply(folder, place++);
    going = runner.take(Step(line), reply);
    replies += reply.line() + "\n";
  }
  replies += "finished\n";
  internal::write_atomically(folder + "/replies", replies.data(), replies.size());
}

}  // namespace
}  // namespace etprof::job

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fputs("Usage: etprof_job JOB FOLDER. It is for the harness: use `etprof profile`.\n",
               stderr);
    return 2;
  }
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    etprof::job::run_job(argv[1], argv[2]);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "etprof_job: %s\n", error.what());
    return 2;
  }
}
