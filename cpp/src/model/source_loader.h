// Gives ExecuTorch the bytes of a Source. Its own loaders cannot read a part of an open file.
#pragma once

#include <executorch/runtime/core/data_loader.h>

#include <memory>
#include <string>
#include <string_view>

#include "etprof/model.h"

namespace etprof::internal {

namespace et = executorch::runtime;

class SourceLoader : public et::DataLoader {
 public:
  // Throws Error.
  static std::unique_ptr<SourceLoader> open(const Source& source, LoadMode mode);

  // The path, or the name that the caller gave.
  const std::string& name() const { return name_; }
  size_t length() const { return length_; }

  // From now on the source is only this part of what it was, which must lie inside it.
  void narrow(size_t offset, size_t size) {
    base_ += offset;
    length_ = size;
  }

  // Up to `size` bytes, fewer at the end of the source. Throws Error.
  et::FreeableBuffer read(size_t offset, size_t size) const;

  // As docs/trace-format.md defines it. Throws Error.
  std::string fingerprint() const;

  et::Result<et::FreeableBuffer> load(size_t offset, size_t size, const SegmentInfo&) const final;
  et::Error load_into(size_t offset, size_t size, const SegmentInfo&, void* buffer) const final;
  et::Result<size_t> size() const final { return length_; }

 protected:
  SourceLoader(std::string name, size_t length) : name_(std::move(name)), length_(length) {}

  // These get a range that is inside the source and not empty. They log why they fail.
  virtual et::Result<et::FreeableBuffer> fetch(size_t offset, size_t size) const = 0;
  virtual et::Error fill(size_t offset, size_t size, void* buffer) const = 0;
  et::Result<et::FreeableBuffer> fetch_copy(size_t offset, size_t size) const;

 private:
  bool contains(size_t offset, size_t size) const;

  std::string name_;
  size_t base_ = 0;
  size_t length_;
};

inline std::string_view bytes_of(const et::FreeableBuffer& buffer) {
  return {static_cast<const char*>(buffer.data()), buffer.size()};
}

}  // namespace etprof::internal
