// Missing, cut, zeroed, mismatched and changing files.
#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>

#include "base/system.h"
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
