// Reads a FlatBuffer that may be damaged: every step is checked, and a bad one throws Malformed.
// ExecuTorch's package has neither the FlatBuffers headers nor the code generated from its schemas.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace etprof::internal {

struct Malformed {
  const char* cause;
  // Set for a file that is of another release of ExecuTorch, rather than damaged.
  enum Age { kDamaged, kTooOld, kTooNew } age = kDamaged;
};

class FlatBuffer {
 public:
  explicit FlatBuffer(std::string_view bytes) : bytes_(bytes), budget_(64 * bytes.size()) {}

  template <typename T>
  T read(uint64_t at) {
    T value;
    std::memcpy(&value, aligned(at, sizeof value, sizeof value).data(), sizeof value);
    return value;
  }

  // Unaligned data is refused because ExecuTorch reads it with plain loads.
  std::string_view aligned(uint64_t at, uint64_t size, size_t alignment) {
    if (at > bytes_.size() || size > bytes_.size() - at || at % alignment != 0) {
      throw Malformed{"its index points outside itself"};
    }
    // Many offsets may lead to one large object; this keeps the work linear in the file's size.
    if (size > budget_) throw Malformed{"its index repeats itself without end"};
    budget_ -= size;
    return bytes_.substr(at, size);
  }

  uint64_t follow(uint64_t at) {
    const auto offset = read<uint32_t>(at);
    if (offset == 0) throw Malformed{"its index holds zeros"};
    return at + offset;
  }

 private:
  std::string_view bytes_;
  uint64_t budget_;
};

class FlatTable;

class FlatVector {
 public:
  FlatVector(FlatBuffer& buffer, uint64_t first, uint32_t size)
      : buffer_(buffer), first_(first), size_(size) {}

  uint32_t size() const { return size_; }

  template <typename T>
  T scalar(uint32_t index) const {
    return buffer_.read<T>(position(index, sizeof(T)));
  }
  FlatTable table(uint32_t index) const;

 private:
  uint64_t position(uint64_t index, size_t element) const {
    if (index >= size_) throw Malformed{"its index names an entry that does not exist"};
    return first_ + index * element;
  }

  FlatBuffer& buffer_;
  uint64_t first_;
  uint32_t size_;
};

// Fields are named by slot: their place in the schema, from 0, where a union takes two.
class FlatTable {
 public:
  FlatTable(FlatBuffer& buffer, uint64_t at)
      : buffer_(buffer), at_(at), vtable_(at - static_cast<int64_t>(buffer.read<int32_t>(at))) {}

  static FlatTable root(FlatBuffer& buffer) { return {buffer, buffer.follow(0)}; }

  bool has(int slot) const { return offset(slot) != 0; }

  // Zero if absent.
  template <typename T>
  T scalar(int slot) const {
    return has(slot) ? buffer_.read<T>(at_ + offset(slot)) : T{};
  }

  FlatTable table(int slot) const { return {buffer_, target(slot)}; }

  FlatVector vector(int slot) const {
    const uint64_t at = target(slot);
    return {buffer_, at + 4, buffer_.read<uint32_t>(at)};
  }
  FlatVector vector_or_empty(int slot) const {
    return has(slot) ? vector(slot) : FlatVector(buffer_, 0, 0);
  }

  // A NUL follows the result.
  std::string_view string(int slot) const {
    const uint64_t at = target(slot);
    const uint64_t size = buffer_.read<uint32_t>(at);
    const std::string_view text = buffer_.aligned(at + 4, size + 1, 1);
    if (text.find('\0') != size) throw Malformed{"a name in its index is broken"};
    return text.substr(0, size);
  }

  // Where a table, vector or string starts. Nothing is read there.
  uint64_t target(int slot) const {
    if (!has(slot)) throw Malformed{"a part of its index is missing"};
    return buffer_.follow(at_ + offset(slot));
  }

 private:
  uint16_t offset(int slot) const {
    const int entry = 4 + 2 * slot;
    return entry < buffer_.read<uint16_t>(vtable_) ? buffer_.read<uint16_t>(vtable_ + entry) : 0;
  }

  FlatBuffer& buffer_;
  uint64_t at_;
  uint64_t vtable_;
};

inline FlatTable FlatVector::table(uint32_t index) const {
  return {buffer_, buffer_.follow(position(index, 4))};
}

}  // namespace etprof::internal
