// The memory in which one method lives and runs.
#pragma once

#include <executorch/extension/memory_allocator/malloc_memory_allocator.h>
#include <executorch/runtime/core/device_memory_buffer.h>
#include <executorch/runtime/executor/method.h>

#include <cstdlib>
#include <memory>
#include <optional>
#include <vector>

namespace etprof::internal {

namespace et = executorch::runtime;

// Zeroed memory for tensors.
class Block {
 public:
  Block() = default;
  explicit Block(uint64_t size);

  // Null if there was no memory.
  uint8_t* data() const;

 private:
  struct Free {
    void operator()(void* block) const { std::free(block); }
  };
  std::unique_ptr<void, Free> memory_;
};

class MethodMemory {
 public:
  // Allocates the buffers that the method was planned with. Call once, before manager().
  // `shared_pool`, unless it is null, is large enough to stand for the second, and outlives this.
  et::Error plan(const et::MethodMeta& meta, uint8_t* shared_pool);
  et::MemoryManager& manager() { return *manager_; }

  // An export may leave inputs, outputs and buffers out of its plan; kernels would then write
  // through a null pointer. This gives `tensor` memory of its own if it has none.
  et::Error back(const executorch::aten::Tensor& tensor);

 private:
  uint8_t* allocate(size_t size) { return blocks_.emplace_back(size).data(); }

  executorch::extension::MallocMemoryAllocator method_allocator_;
  executorch::extension::MallocMemoryAllocator temp_allocator_;
  std::vector<Block> blocks_;
  std::vector<et::DeviceMemoryBuffer> device_blocks_;
  std::vector<et::Span<uint8_t>> spans_;
  std::vector<et::etensor::Device> devices_;
  std::optional<et::HierarchicalAllocator> planned_;
  std::optional<et::MemoryManager> manager_;
};

}  // namespace etprof::internal
