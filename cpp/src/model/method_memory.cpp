#include "model/method_memory.h"

#include "base/log.h"

namespace etprof::internal {
namespace {

constexpr size_t kLine = 64;

}  // namespace

// One line of slack to align with, and one because XNNPACK reads a little past a tensor's end.
// calloc leaves the pages of a large block untouched until they are used.
Block::Block(uint64_t size)
    : memory_(size < SIZE_MAX / 2 ? std::calloc(size + 2 * kLine, 1) : nullptr) {
  if (!memory_) log_line('E', "No memory for a buffer of %zu bytes", static_cast<size_t>(size));
}

uint8_t* Block::data() const {
  auto* first = static_cast<uint8_t*>(memory_.get());
  return first + -reinterpret_cast<uintptr_t>(first) % kLine;
}

et::Error MethodMemory::plan(const et::MethodMeta& meta, uint8_t* shared_pool) {
  for (size_t i = 0; i < meta.num_memory_planned_buffers(); ++i) {
    const auto size = meta.memory_planned_buffer_size(i);
    const auto device = meta.memory_planned_buffer_device(i);
    if (!size.ok() || !device.ok() || *size < 0) return et::Error::InvalidProgram;
    devices_.push_back(*device);
    if (device->is_cpu()) {
      uint8_t* block = i == 1 && shared_pool ? shared_pool : allocate(*size);
      if (!block) return et::Error::MemoryAllocationFailed;
      spans_.emplace_back(block, static_cast<size_t>(*size));
    } else {
      auto block = et::DeviceMemoryBuffer::create(*size, device->type(), device->index());
      if (!block.ok()) return block.error();
      spans_.push_back(device_blocks_.emplace_back(std::move(*block)).as_span());
    }
  }
  const et::Span<et::Span<uint8_t>> spans(spans_.data(), spans_.size());
  if (device_blocks_.empty()) {
    planned_.emplace(spans);
  } else {
    planned_.emplace(spans, et::Span<const et::etensor::Device>(devices_.data(), devices_.size()));
  }
  manager_.emplace(&method_allocator_, &*planned_, &temp_allocator_);
  return et::Error::Ok;
}

et::Error MethodMemory::back(const executorch::aten::Tensor& tensor) {
  if (!tensor.unsafeGetTensorImpl()->device().is_cpu()) {
    log_line('E', "An input, output or named buffer lies on a device; only the CPU is supported");
    return et::Error::NotSupported;
  }
  if (tensor.const_data_ptr()) return et::Error::Ok;
  uint8_t* block = allocate(tensor.nbytes());
  if (!block) return et::Error::MemoryAllocationFailed;
  tensor.unsafeGetTensorImpl()->set_data(block);
  return et::Error::Ok;
}

}  // namespace etprof::internal
