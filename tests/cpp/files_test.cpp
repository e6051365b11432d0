// Missing, cut, zeroed, mismatched and changing files.
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "base/system.h"
#include "etprof/runtime.h"
#include "support/models.h"

namespace etprof::test {
namespace {

using Paths = std::vector<std::string>;

const Paths kSplitData{path_of("split_xnnpack_layer0.ptd"), path_of("split_xnnpack_layer2.ptd")};
constexpr LoadMode kModes[] = {LoadMode::kFile, LoadMode::kMmap, LoadMode::kMmapMlock,
                               LoadMode::kMmapMlockIgnoreErrors};

Floats answer(const Source& program, const LoadOptions& options = with_data()) {
  Model model(program, options);
  return run_ones(model);
}

Floats answer(const std::string& name, const Paths& data = {}) {
  return answer(PathSource{path_of(name + ".pte")}, with_data(data));
}

LoadOptions in_mode(LoadMode mode, const Paths& data = {}) {
  LoadOptions options = with_data(data);
  options.mode = mode;
  return options;
}

// Where the FlatBuffer of a .ptd ends.
size_t index_end(const std::string& data) {
  uint64_t offset_and_size[2];
  std::memcpy(offset_and_size, &data[16], sizeof offset_and_size);
  return offset_and_size[0] + offset_and_size[1];
}

TEST("a path, a buffer and a descriptor give the same answers in every mode") {
  const Floats wanted = answer("mixed_xnnpack");
  const std::string program = read_file(path_of("mixed_xnnpack.pte"));
  for (const LoadMode mode : kModes) {
    CHECK(answer(PathSource{path_of("mixed_xnnpack.pte")}, in_mode(mode)) == wanted);
    for (const int64_t offset : {0, 1, 4, 16, 4100, 16'384}) {
      CAPTURE(offset);
      const std::string archive = std::string(offset, 'x') + program + "more";
      CHECK(answer(BufferSource{&archive[offset], program.size()}, in_mode(mode)) == wanted);

      const int fd = open(file("archive", archive).c_str(), O_RDONLY);
      Model model(DescriptorSource{fd, offset, static_cast<int64_t>(program.size())},
                  in_mode(mode));
      CHECK(lseek(fd, 0, SEEK_CUR) == 0);
      close(fd);
      CHECK(run_ones(model) == wanted);
    }
  }
}

TEST("what is no model is refused by name and cause") {
  const auto refuses = [](const std::string& model, const char* cause) {
    refused([&] { answer(PathSource{model}); }, {model, cause});
  };
  REQUIRE(mkfifo(path("pipe").c_str(), 0600) == 0);
  refuses(path("missing.pte"), "No such file");
  refuses(path(""), "directory");
  refuses(path("pipe"), "not a regular file");
  refuses(file("empty.pte", ""), "empty");
  refuses(file("text.pte", "<html>Not found</html>"), "does not start like");
  refuses(path_of("linear_external.ptd"), "swapped");
  refused([] { answer(PathSource{path_of("add.pte") + '\0'}); }, {"NUL"});
  refused([] { answer(BufferSource{nullptr, 100}); }, {"null"});
  refused([] { answer(DescriptorSource{-1}); }, {"Bad file descriptor"});
  refused([] { load("add", in_mode(static_cast<LoadMode>(4))); }, {"load mode is 4"});

  const internal::Descriptor add(open(path_of("add.pte").c_str(), O_RDONLY));
  for (const Shape& part : {Shape{-1, 8}, {0, -2}, {8, INT64_MAX}, {INT64_MAX, 8}}) {
    refused([&] { answer(DescriptorSource{add.get(), part[0], part[1]}); }, {"do not fit"});
  }
}

TEST("a model that is cut anywhere is refused") {
  for (const char* name : {"add", "chain400", "lookup", "mixed_xnnpack"}) {
    const std::string whole = read_file(path_of(std::string(name) + ".pte"));
    for (size_t size = 0; size < whole.size(); size += 1 + size / 40) {
      const std::string cut = file("cut.pte", whole.substr(0, size));
      for (const LoadMode mode : {LoadMode::kFile, LoadMode::kMmap}) {
        CAPTURE(size);
        const auto action = [&] { answer(PathSource{cut}, in_mode(mode)); };
        CHECK(refused(action, {"cut.pte"}).code() == ErrorCode::kInvalidProgram);
      }
    }
  }
}

TEST("a model without weights whose download stopped, leaving zeros, is refused or still right") {
  const std::string whole = read_file(path_of("add.pte"));
  size_t refusals = 0;
  for (size_t size = 0; size < whole.size(); ++size) {
    const std::string zeroed = whole.substr(0, size) + std::string(whole.size() - size, '\0');
    CAPTURE(size);
    try {
      // The file ends in text that only Python reads.
      CHECK(answer(BufferSource{zeroed.data(), zeroed.size(), "zeroed.pte"}) == Floats(4, 2));
    } catch (const Error& error) {
      CHECK_HOLDS(std::string(error.what()), "zeroed.pte");
      ++refusals;
    }
  }
  CHECK(refusals > whole.size() / 2);
}

TEST("data files may come in any order, mode and form") {
  const Floats wanted = answer("split_xnnpack", kSplitData);
  const PathSource program{path_of("split_xnnpack.pte")};
  for (const LoadMode mode : kModes) {
    CHECK(answer(program, in_mode(mode, {kSplitData[1], kSplitData[0]})) == wanted);
  }
  const std::string bytes = read_file(kSplitData[1]);
  LoadOptions options = with_data({kSplitData[0]});
  options.data.push_back(BufferSource{bytes.data(), bytes.size()});
  CHECK(answer(program, options) == wanted);
}

TEST("absent, foreign, repeated and swapped data files fail at the load") {
  const auto refuses = [](const char* name, const Paths& data, const Paths& words) {
    refused([&] { load(name, with_data(data)); }, words);
  };
  const std::string linear = path_of("linear_external.ptd");
  refuses("split_xnnpack", {}, {"split_xnnpack.pte", "weights are missing", "none was given"});
  refuses("split_xnnpack", {kSplitData[0]}, {"weights are missing", "layer0.ptd"});
  refuses("split_xnnpack", {linear}, {"weights are missing", linear});
  refuses("linear_external", {}, {"weights are missing", "none was given"});
  refuses("linear_external", kSplitData, {"weights are missing", "layer2.ptd"});
  refuses("linear_external", {linear, linear}, {"both hold the key"});
  refuses("linear_external", {path_of("linear_external.pte")}, {"swapped"});
  refuses("linear_external", {path("missing.ptd")}, {"missing.ptd", "No such file"});
}

TEST("a data file that is cut anywhere, or zeroed from inside its index, is refused") {
  for (const std::string name : {"linear_external", "split_xnnpack"}) {
    const Paths data = name == "split_xnnpack" ? kSplitData : Paths{path_of(name + ".ptd")};
    const std::string whole = read_file(data[0]);
    const auto refuses = [&](const std::string& bytes) {
      LoadOptions options = with_data(data);
      options.data[0] = BufferSource{bytes.data(), bytes.size(), "bad.ptd"};
      refused([&] { load(name, options); }, {"bad.ptd"});
    };
    const size_t last_of_index = whole.find_last_not_of('\0', index_end(whole) - 1);
    for (size_t size = 0; size < whole.size(); ++size) {
      CAPTURE(size);
      refuses(whole.substr(0, size));
      if (size > last_of_index) continue;
      refuses(whole.substr(0, size) + std::string(whole.size() - size, '\0'));
    }
  }
}

TEST("a missing operator or backend is named") {
  const auto refuses = [](const char* name, const char* from, const char* to, const Paths& words) {
    const std::string program = replaced(read_file(path_of(name)), from, to);
    return refused([&] { answer(BufferSource{program.data(), program.size()}); }, words);
  };
  const Error error = refuses("add.pte", "aten::add", "aten::\xFFxy", {"needs an operator"});
  CHECK(error.code() == ErrorCode::kOperatorMissing);
  CHECK_HOLDS(error.reason(), "aten::?xy");
  refuses("mixed_xnnpack.pte", "XnnpackBackend", "MissingBackend",
          {"needs the backend MissingBackend", "XnnpackBackend"});
}

TEST("a file of another release, or one that lacks a library, is not called damaged") {
  const auto refuses = [](const std::string& program, const std::string& cause) {
    const Error error =
        refused([&] { answer(BufferSource{program.data(), program.size()}); }, {"'buffer'", cause});
    CHECK(std::string(error.what()).find("or damaged") == std::string::npos);
  };
  const std::string runtime = std::string("this runtime, ExecuTorch ") + executorch_version();
  const std::string add = read_file(path_of("add.pte"));
  refuses(read_file(path_of("options/too_old.pte")), "too old for " + runtime + ". Export it");
  refuses(replaced(add, "ET12", "ET11"), "too old");
  refuses(read_file(path_of("options/schema_too_new.pte")), "too new for " + runtime);
  refuses(replaced(add, "ET12", "ET13"), "too new");
  refuses(replaced(read_file(path_of("options/bundled.bpte")), "BP08", "BP09"), "too new");
  refuses(replaced(read_file(path_of("mixed_xnnpack.pte")), "XN01", "XN02"), "so it is too new");
  const auto backends = registered_backends();
  if (std::count(backends.begin(), backends.end(), "OpenvinoBackend") > 0) {
    setenv("OPENVINO_LIB_PATH", path("absent.so").c_str(), 1);
    // ExecuTorch logs the reason only the first time.
    for (int load = 0; load < 2; ++load) {
      refuses(read_file(path_of("options/for_openvino.pte")), "cannot find libopenvino_c.so");
    }
  }
  const std::string data = replaced(read_file(path_of("linear_external.ptd")), "FT01", "FT02");
  refused([&] { load("linear_external", with_data({file("new.ptd", data)})); },
          {"new.ptd", "too new"});
}

TEST("a bundled program runs as the program inside it, and is refused if that is cut") {
  const std::string whole = read_file(path_of("options/bundled.bpte"));
  const auto run_forward = [](const Source& source, LoadMode mode) {
    Model model(source, in_mode(mode));
    const Floats ones(4, 1);
    const Shape shape{1, 4};
    Call call(model, model.method_index("forward"), 2);
    call.set_input(0, view(ones, shape));
    call.set_input(1, int64_t{3});
    call.run();
    return *static_cast<const float*>(std::get<TensorView>(call.output(0)).data);
  };
  const float wanted = run_forward(PathSource{path_of("options/bundled.pte")}, LoadMode::kFile);
  for (const LoadMode mode : kModes) {
    CHECK(run_forward(PathSource{path_of("options/bundled.bpte")}, mode) == wanted);
    CHECK(run_forward(BufferSource{whole.data(), whole.size()}, mode) == wanted);
  }
  const std::string inner = read_file(path_of("options/bundled.pte"));
  for (size_t size = 8; size < whole.find(inner) + inner.size(); size += 1 + size / 20) {
    refused([&] { Model model(BufferSource{whole.data(), size}); }, {"cut short"});
  }
}

// What `forward(1)` gives after `put(10)`. Each adds its input to a buffer, and returns that.
float after_put(const std::string& name, std::optional<bool> share_state = {}) {
  LoadOptions options = with_data();
  options.share_state = share_state;
  Model model = load("options/" + name, options);
  const auto call = [&](const char* method, float number) {
    const Floats input{number};
    const Shape shape{1};
    Call one(model, model.method_index(method), 1);
    one.set_input(0, view(input, shape));
    one.run();
    return *static_cast<const float*>(std::get<TensorView>(one.output(0)).data);
  };
  call("forward", 0.5);  // before `put` is first used, so that its load could reset the buffer
  call("put", 10);
  return call("forward", 0.5);
}

TEST("methods share the state that the file shares, and no other") {
  static std::vector<std::string> doubts;
  set_log_sink([](char, const char* line) {
    if (std::strstr(line, "shareState")) doubts.push_back(line);
  });
  CHECK(after_put("state_shared_unnamed") == 11);
  CHECK(after_put("state_private_own_plan") == 1);
  CHECK(after_put("state_private_in_one_pool") == 1);
  REQUIRE(doubts.size() == 3);
  CHECK_HOLDS(doubts[0], "'state_shared_unnamed.pte' is laid out");
  CHECK_HOLDS(doubts[0], "shareState(false)");
  CHECK_HOLDS(doubts[1], "shareState(true)");

  CHECK(after_put("state_shared") == 11);
  CHECK(after_put("state_shared") == 11);  // each model has a state of its own
  CHECK(after_put("state_shared_initial") == 111);
  CHECK(after_put("state_private") == 1);
  CHECK(after_put("state_private_same_place") == 1);
  CHECK(after_put("state_shared_unnamed", false) == 1);
  CHECK(after_put("state_private_own_plan", true) == 11);
  CHECK(doubts.size() == 3);
  set_log_sink(nullptr);
}

TEST("by default a loaded model survives its files being overwritten") {
  const Floats wanted = answer("linear_external", {path_of("linear_external.ptd")});
  Model model(PathSource{file("m.pte", read_file(path_of("linear_external.pte")))},
              with_data({file("m.ptd", read_file(path_of("linear_external.ptd")))}));
  write_file(path("m.pte"), "");
  write_file(path("m.ptd"), "other");
  CHECK(run_ones(model) == wanted);
}

TEST("a mapped model survives its file being replaced by a rename") {
  Model model(PathSource{file("m.pte", read_file(path_of("lookup.pte")))},
              in_mode(LoadMode::kMmap));
  std::filesystem::rename(file("new.pte", "other"), path("m.pte"));
  CHECK(run_ones(model) == answer("lookup"));
}

TEST("a method that loads late refuses a file that has changed") {
  const std::string program =
      replaced(read_file(path_of("mixed_xnnpack.pte")), "forward", "another");
  Model model(PathSource{file("m.pte", program)}, with_data());
  write_file(path("m.pte"), std::string(program.size() + 1, 'x'));
  refused([&] { model.load_method(0); }, {"m.pte", "changed"});
}

}  // namespace
}  // namespace etprof::test
