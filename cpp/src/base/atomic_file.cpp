#include "base/atomic_file.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <cinttypes>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <ctime>

#include "base/system.h"
#include "base/text.h"
#include "etprof/error.h"

namespace etprof::internal {
namespace {

[[noreturn]] void cannot_write(const std::string& path, const std::string& cause) {
  throw Error(ErrorCode::kAccessFailed,
              format("Cannot write '%s': %s. Give a file's path in a writable folder with room.",
                     path.c_str(), cause.c_str()));
}

// A rename replaces whatever has the name, so follow links and leave devices and pipes alone.
std::string file_to_replace(const std::string& path) {
  if (path.empty()) cannot_write(path, "the path is empty");
  struct stat info;
  const bool exists = ::stat(path.c_str(), &info) == 0;
  if (path.back() == '/' || (exists && S_ISDIR(info.st_mode))) {
    cannot_write(path, "it is a directory");
  }
  if (exists && !S_ISREG(info.st_mode)) cannot_write(path, "it is not a regular file");
  char resolved[PATH_MAX];
  return exists && ::realpath(path.c_str(), resolved) ? resolved : path;
}

// Starts at the innermost folder, since an app may not be allowed to read those above its own.
bool create_parent(const std::string& path) {
  const size_t slash = path.rfind('/');
  if (slash == 0 || slash == std::string::npos) return false;
  const std::string parent = path.substr(0, slash);
  const auto create = [&] { return ::mkdir(parent.c_str(), 0777) == 0 || errno == EEXIST; };
  return create() || (errno == ENOENT && create_parent(parent) && create());
}

bool write_all(int fd, const char* data, size_t size) {
  while (size > 0) {
    const ssize_t written = ::write(fd, data, size);
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return false;
    data += written;
    size -= written;
  }
  return true;
}

// Deletes what killed writers left. One that is alive holds a lock on its file, or has only just
// created it.
void delete_abandoned(const std::string& folder) {
  DIR* listing = ::opendir(folder.empty() ? "." : folder.c_str());
  if (!listing) return;
  while (const dirent* entry = ::readdir(listing)) {
    if (::fnmatch(".etprof-????????????????.tmp", entry->d_name, 0) != 0) continue;
    const Descriptor file(
        ::openat(::dirfd(listing), entry->d_name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    struct stat info;
    if (::fstat(file.get(), &info) == 0 &&
        (info.st_size > 0 || std::time(nullptr) - info.st_mtime > 60) &&
        ::flock(file.get(), LOCK_EX | LOCK_NB) == 0) {
      ::unlinkat(::dirfd(listing), entry->d_name, 0);
    }
  }
  ::closedir(listing);
}

}  // namespace

void write_atomically(const std::string& path, const void* data, size_t size) {
  check_path(path);
  const std::string target = file_to_replace(path);
  const std::string folder = target.substr(0, target.rfind('/') + 1);
  const std::string temporary =
      format("%s.etprof-%016" PRIx64 ".tmp", folder.c_str(), random_bits());
  const auto create = [&] {
    return ::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  };
  delete_abandoned(folder);
  int fd = create();
  if (fd < 0 && errno == ENOENT && create_parent(target)) fd = create();
  if (fd < 0) cannot_write(path, errno_text());

  // The file stays open until it has its name, because closing it would end the lock.
  const Descriptor file(fd);
  ::flock(fd, LOCK_EX | LOCK_NB);
  // Without fsync, a power cut could leave the new name on an empty file.
  if (!write_all(fd, static_cast<const char*>(data), size) || ::fsync(fd) != 0 ||
      ::rename(temporary.c_str(), target.c_str()) != 0) {
    const std::string cause = errno_text();
    ::unlink(temporary.c_str());
    cannot_write(path, cause);
  }
}

}  // namespace etprof::internal
