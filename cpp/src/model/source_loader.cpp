#include "model/source_loader.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cinttypes>
#include <cstdlib>
#include <cstring>

#include "base/log.h"
#include "base/system.h"
#include "base/text.h"

namespace etprof::internal {
namespace {

// ExecuTorch refuses a program that is aligned to less.
constexpr size_t kSourceAlignment = 16;
constexpr size_t kFingerprintPart = 128 << 10;

uint32_t extend_crc32(uint32_t crc, std::string_view bytes) {
  static const auto kTable = [] {
    std::array<uint32_t, 256> table{};
    for (uint32_t byte = 0; byte < 256; ++byte) {
      uint32_t value = byte;
      for (int bit = 0; bit < 8; ++bit) value = value >> 1 ^ (value & 1 ? 0xEDB88320 : 0);
      table[byte] = value;
    }
    return table;
  }();
  crc = ~crc;
  for (const char byte : bytes) crc = crc >> 8 ^ kTable[(crc ^ byte) & 0xFF];
  return ~crc;
}

[[noreturn]] void cannot_open(const std::string& name, const std::string& cause) {
  throw Error(ErrorCode::kAccessFailed,
              format("Cannot open '%s': %s. Give a readable file.", name.c_str(), cause.c_str()));
}

class BufferLoader final : public SourceLoader {
 public:
  explicit BufferLoader(const BufferSource& source)
      : SourceLoader(source.name, source.size), data_(static_cast<const char*>(source.data)) {}

 private:
  et::Result<et::FreeableBuffer> fetch(size_t offset, size_t size) const override {
    if (reinterpret_cast<uintptr_t>(data_) % kSourceAlignment != 0) return fetch_copy(offset, size);
    return et::FreeableBuffer(data_ + offset, size, nullptr);
  }

  et::Error fill(size_t offset, size_t size, void* buffer) const override {
    std::memcpy(buffer, data_ + offset, size);
    return et::Error::Ok;
  }

  const char* data_;
};

class FileLoader final : public SourceLoader {
 public:
  FileLoader(const std::string& name, Descriptor file, const struct stat& opened, size_t start,
             size_t length, LoadMode mode)
      : SourceLoader(name, length),
        file_(std::move(file)),
        opened_(opened),
        start_(start),
        mode_(start % kSourceAlignment == 0 ? mode : LoadMode::kFile) {}

 private:
  et::Result<et::FreeableBuffer> fetch(size_t offset, size_t size) const override {
    if (mode_ == LoadMode::kFile) return fetch_copy(offset, size);
    if (has_changed()) return et::Error::AccessFailed;
    static const size_t page = sysconf(_SC_PAGESIZE);
    const size_t lead = (start_ + offset) % page;
    void* pages =
        ::mmap(nullptr, lead + size, PROT_READ, MAP_SHARED, file_.get(), start_ + offset - lead);
    if (pages == MAP_FAILED) return failed("mmap", et::Error::AccessFailed);
    const auto unmap = [](void* first_page, void* data, size_t bytes) {
      ::munmap(first_page, static_cast<char*>(data) + bytes - static_cast<char*>(first_page));
    };
    et::FreeableBuffer buffer(static_cast<char*>(pages) + lead, size, unmap, pages);
    if (mode_ != LoadMode::kMmap && ::mlock(pages, lead + size) != 0 &&
        mode_ == LoadMode::kMmapMlock) {
      return failed("mlock, which this load mode demands,", et::Error::NotSupported);
    }
    return buffer;
  }

  et::Error fill(size_t offset, size_t size, void* buffer) const override {
    for (size_t done = 0; done < size;) {
      // macOS refuses a read of more than INT_MAX bytes.
      const ssize_t count = ::pread(file_.get(), static_cast<char*>(buffer) + done,
                                    std::min<size_t>(size - done, 1 << 30), start_ + offset + done);
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) return failed("read", et::Error::AccessFailed);
      if (count == 0) return changed();
      done += count;
    }
    return has_changed() ? et::Error::AccessFailed : et::Error::Ok;
  }

  // A method that is loaded late must not mix one file's index with another's weights.
  bool has_changed() const {
    struct stat now;
    if (::fstat(file_.get(), &now) == 0 && now.st_size == opened_.st_size &&
        modified(now).tv_sec == modified(opened_).tv_sec &&
        modified(now).tv_nsec == modified(opened_).tv_nsec) {
      return false;
    }
    changed();
    return true;
  }

  static timespec modified(const struct stat& info) {
#if defined(__APPLE__)
    return info.st_mtimespec;
#else
    return info.st_mtim;
#endif
  }

  et::Error changed() const {
    log_line('E', "%s was changed after it was opened", name().c_str());
    return et::Error::AccessFailed;
  }

  et::Error failed(const char* call, et::Error error) const {
    const char* cause = std::strerror(errno);
    log_line('E', "%s failed: %s, for %s", call, cause, name().c_str());
    return error;
  }

  Descriptor file_;
  struct stat opened_;
  size_t start_;
  LoadMode mode_;
};

// Takes over `source.fd`, which is -1 with errno set if the file could not be opened.
std::unique_ptr<SourceLoader> open_file(const DescriptorSource& source, LoadMode mode) {
  Descriptor file(source.fd);
  struct stat info;
  if (file.get() < 0 || ::fstat(file.get(), &info) != 0) cannot_open(source.name, errno_text());
  if (!S_ISREG(info.st_mode)) {
    cannot_open(source.name,
                S_ISDIR(info.st_mode) ? "it is a directory" : "it is not a regular file");
  }
  const int64_t size = info.st_size;
  if (source.offset < 0 || source.offset > size || source.length < -1 ||
      source.length > size - source.offset) {
    throw Error(ErrorCode::kInvalidArgument,
                format("Cannot open '%s': offset %" PRId64 " and length %" PRId64
                       " do not fit in a file of %" PRId64 " bytes.",
                       source.name.c_str(), source.offset, source.length, size));
  }
  const int64_t length = source.length == -1 ? size - source.offset : source.length;
  return std::make_unique<FileLoader>(source.name, std::move(file), info, source.offset, length,
                                      mode);
}

}  // namespace

std::unique_ptr<SourceLoader> SourceLoader::open(const Source& source, LoadMode mode) {
  if (const auto* buffer = std::get_if<BufferSource>(&source)) {
    if (!buffer->data && buffer->size > 0) cannot_open(buffer->name, "its address is null");
    return std::make_unique<BufferLoader>(*buffer);
  }
  DescriptorSource part{};
  if (const auto* file = std::get_if<PathSource>(&source)) {
    check_path(file->path);
    part.name = file->path;
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    part.fd = ::open(file->path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  } else {
    part = std::get<DescriptorSource>(source);
    part.fd = ::fcntl(part.fd, F_DUPFD_CLOEXEC, 0);
  }
  return open_file(part, mode);
}

et::FreeableBuffer SourceLoader::read(size_t offset, size_t size) const {
  const LogMark mark;
  auto buffer = load(offset, std::min(size, length_ - offset), {});
  if (!buffer.ok()) {
    throw Error(static_cast<ErrorCode>(buffer.error()),
                format("Cannot read '%s': %s.", name_.c_str(), mark.reason().c_str()));
  }
  return std::move(*buffer);
}

std::string SourceLoader::fingerprint() const {
  const size_t head = std::min(length_, kFingerprintPart);
  const size_t tail = std::min(length_ - head, kFingerprintPart);
  uint32_t crc = extend_crc32(0, bytes_of(read(0, head)));
  crc = extend_crc32(crc, bytes_of(read(length_ - tail, tail)));
  return format("%08" PRIx32 "%08" PRIx32, crc, static_cast<uint32_t>(length_));
}

et::Result<et::FreeableBuffer> SourceLoader::load(size_t offset, size_t size,
                                                  const SegmentInfo&) const {
  if (size == 0) return et::FreeableBuffer();
  if (!contains(offset, size)) return et::Error::InvalidArgument;
  return fetch(base_ + offset, size);
}

et::Error SourceLoader::load_into(size_t offset, size_t size, const SegmentInfo&,
                                  void* buffer) const {
  if (size == 0) return et::Error::Ok;
  if (!buffer || !contains(offset, size)) return et::Error::InvalidArgument;
  return fill(base_ + offset, size, buffer);
}

et::Result<et::FreeableBuffer> SourceLoader::fetch_copy(size_t offset, size_t size) const {
  // Vector kernels like whole cache lines, and may read a little past the end.
  constexpr size_t kCacheLine = 64;
  void* data = nullptr;
  if (::posix_memalign(&data, kCacheLine, size + kCacheLine) != 0) {
    log_line('E', "no memory for %zu bytes of %s", size, name_.c_str());
    return et::Error::MemoryAllocationFailed;
  }
  et::FreeableBuffer buffer(data, size, [](void*, void* bytes, size_t) { std::free(bytes); });
  const et::Error error = fill(offset, size, data);
  if (error != et::Error::Ok) return error;
  return buffer;
}

bool SourceLoader::contains(size_t offset, size_t size) const {
  if (offset <= length_ && size <= length_ - offset) return true;
  log_line('E', "%zu bytes at %zu lie past the end of %s", size, offset, name_.c_str());
  return false;
}

}  // namespace etprof::internal
