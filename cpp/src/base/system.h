// Small pieces of the operating system that differ between Android, Linux and macOS.
#pragma once

#include <unistd.h>

#include <cstdint>
#include <string>
#include <utility>

namespace etprof::internal {

// The id that the system's own tools show for the calling thread.
uint32_t thread_id();

// What errno means now.
std::string errno_text();

// Bytes that differ between calls and between processes.
uint64_t random_bits();

// Owns a file descriptor, or -1.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(other.release()) {}
  ~Descriptor() {
    if (fd_ >= 0) ::close(fd_);
  }

  int get() const { return fd_; }
  int release() { return std::exchange(fd_, -1); }

 private:
  int fd_;
};

// Throws if the system would read `path` as another, shorter one.
void check_path(const std::string& path);

}  // namespace etprof::internal
