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

class MethodMemory {
 public:
  // Allocates the buffers that the method was planned with. Call once, before manager().
  et::Error plan(const et::MethodMeta& meta);
  et::MemoryManager& manager() { return *manager_; }

  // An export may leave inputs, outputs and buffers out of its plan; kernels would then write
  // through a null pointer. This gives `tensor` memory of its own if it has none.
  et::Error back(const executorch::aten::Tensor& tensor);

 private:
  struct Free {
    void operator()(void* block) const { std::free(block); }
  };

  // Zeroed, or null.
  uint8_t* allocate(size_t size);

  executorch::extension::MallocMemoryAllocator method_allocator_;
  executorch::extension::MallocMemoryAllocator temp_allocator_;
  std::vector<std::unique_ptr<void, Free>> blocks_;
  std::vector<et::DeviceMemoryBuffer> device_blocks_;
  std::vector<et::Span<uint8_t>> spans_;
  std::vector<et::etensor::Device> devices_;
  std::optional<et::HierarchicalAllocator> planned_;
  std::optional<et::MemoryManager> manager_;
};

}  // namespace etprof::internal
