#include "base/atomic_file.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "support/models.h"

namespace etprof::test {
namespace {

void save(const std::string& path, const std::string& bytes) {
  internal::write_atomically(path, bytes.data(), bytes.size());
}

// Exits with 0 only if saving is refused for that cause.
[[noreturn]] void exit_by_refusal(const std::string& path, const std::string& cause) {
  try {
    save(path, std::string(10'000, 'n'));
  } catch (const Error& error) {
    _exit(std::string(error.what()).find(cause) == std::string::npos);
  }
  _exit(1);
}

void limit_files_to(rlim_t bytes) {
  const rlimit size{bytes, bytes}, no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  setrlimit(RLIMIT_FSIZE, &size);
}

TEST("folders are created, a file is replaced, and nothing else is left") {
  save(path("a/b//c/trace"), "deep");
  CHECK(read_file(path("a/b/c/trace")) == "deep");
  const std::string longest_name(255, 'x');
  save(file(longest_name, "old and longer"), "new");
  CHECK(read_file(path(longest_name)) == "new");
  CHECK(listing() == std::vector<std::string>{"a", longest_name});
}

TEST("a link stays a link") {
  std::filesystem::create_symlink(file("target", "old"), path("link"));
  save(path("link"), "new");
  CHECK(std::filesystem::is_symlink(path("link")));
  CHECK(read_file(path("target")) == "new");
}

TEST("a path that cannot be a file is refused with its cause") {
  const auto refuses = [](const std::string& target, const char* cause) {
    CHECK(refused([&] { save(target, "x"); }, {cause}).code() == ErrorCode::kAccessFailed);
  };
  REQUIRE(mkfifo(path("pipe").c_str(), 0600) == 0);
  refuses("", "empty");
  refuses(path("."), "it is a directory");
  refuses(path("new/"), "it is a directory");
  refuses(path("pipe"), "not a regular file");
  refuses(file("file", "") + "/trace", "Not a directory");
  refuses(path(std::string(256, 'x')), "too long");
  refuses(path(std::string("a\0b", 3)), "NUL");
  CHECK(listing() == std::vector<std::string>{"file", "pipe"});
}

TEST("a read-only folder is refused") {
  chmod(path("").c_str(), 0555);
  CHECK(in_child([&] {
          constexpr uid_t kNobody = 65534;  // Root may write anywhere.
          if (geteuid() == 0 && setuid(kNobody) != 0) _exit(1);
          exit_by_refusal(path("trace"), "Permission denied");
        }) == 0);
  chmod(path("").c_str(), 0700);
}

TEST("running out of room in mid-write leaves the old file and nothing else") {
  file("trace", "old");
  CHECK(in_child([&] {
          std::signal(SIGXFSZ, SIG_IGN);
          limit_files_to(4096);
          exit_by_refusal(path("trace"), "too large");
        }) == 0);
  CHECK(read_file(path("trace")) == "old");
  CHECK(listing() == std::vector<std::string>{"trace"});
}

TEST("a process that dies in mid-write leaves the old file") {
  file("trace", "old");
  const int status = in_child([&] {
    std::signal(SIGXFSZ, SIG_DFL);
    limit_files_to(4096);
    save(path("trace"), std::string(10'000, 'n'));
  });
  CHECK(WTERMSIG(status) == SIGXFSZ);
  CHECK(read_file(path("trace")) == "old");
}

TEST("a process that is killed at any moment leaves one whole file") {
  const std::string contents[] = {std::string(300'000, 'a'), std::string(200'000, 'b')};
  file("trace", contents[0]);
  for (int microseconds = 50; microseconds < 20'000; microseconds += microseconds / 3) {
    const int status = in_child([&] {
      std::signal(SIGALRM, [](int) { std::raise(SIGKILL); });
      const itimerval delay{{}, {0, microseconds}};
      setitimer(ITIMER_REAL, &delay, nullptr);
      for (int turn = 1;; turn ^= 1) save(path("trace"), contents[turn]);
    });
    CHECK(WTERMSIG(status) == SIGKILL);
    const std::string found = read_file(path("trace"));
    CHECK((found == contents[0] || found == contents[1]));
  }
}

}  // namespace
}  // namespace etprof::test
