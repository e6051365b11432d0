// A user's own kernel, as `--library` loads it: out = 10 * a + b.
#include <executorch/runtime/kernel/kernel_runtime_context.h>
#include <executorch/runtime/kernel/operator_registry.h>

using namespace executorch::runtime;

static void mix(KernelRuntimeContext&, Span<EValue*> arguments) {
  const auto& a = arguments[0]->toTensor();
  const auto& b = arguments[1]->toTensor();
  auto& out = arguments[arguments.size() - 1]->toTensor();
  for (ssize_t i = 0; i < out.numel(); ++i) {
    out.mutable_data_ptr<float>()[i] =
        10 * a.const_data_ptr<float>()[i] + b.const_data_ptr<float>()[i];
  }
}

static const Error registered = register_kernel(Kernel("mine::mix.out", mix));
