// Prints what ExecuTorch itself says: its operators and backends, and the memory that each method
// of the given models plans. Fields are parted by tabs.

#include <executorch/extension/data_loader/file_data_loader.h>
#include <executorch/runtime/backend/interface.h>
#include <executorch/runtime/executor/program.h>
#include <executorch/runtime/kernel/operator_registry.h>
#include <executorch/runtime/platform/runtime.h>

#include <cinttypes>
#include <cstdio>

namespace et = executorch::runtime;

int main(int count, char** paths) {
  et::runtime_init();
  for (const auto& kernel : et::get_registered_kernels()) {
    std::printf("operator\t%s\n", kernel.name_);
  }
  for (size_t i = 0; i < et::get_num_registered_backends(); ++i) {
    std::printf("backend\t%s\n", *et::get_backend_name(i));
  }
  for (int i = 1; i < count; ++i) {
    auto loader = executorch::extension::FileDataLoader::from(paths[i]);
    if (!loader.ok()) return 1;
    const auto program = et::Program::load(&*loader);
    if (!program.ok()) continue;
    for (size_t method = 0; method < program->num_methods(); ++method) {
      const auto meta = program->method_meta(*program->get_method_name(method));
      int64_t planned = 0;
      for (size_t buffer = 0; buffer < meta->num_memory_planned_buffers(); ++buffer) {
        planned += *meta->memory_planned_buffer_size(buffer);
      }
      std::printf("planned\t%s\t%s\t%" PRId64 "\n", paths[i], meta->name(), planned);
    }
  }
}
