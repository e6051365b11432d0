#include "stage.h"

#include "generated/bindings.h"

namespace etprof::jni {
namespace {

size_t padded(size_t bytes) {
  return (bytes + kStageAlignment - 1) / kStageAlignment * kStageAlignment;
}

}  // namespace

void run_on_stage(Call& call, const MethodInfo& method, char* stage) {
  for (size_t i = 0; i < method.inputs.size(); ++i) {
    const ValueInfo& input = method.inputs[i];
    call.set_input(i, TensorView{input.dtype, input.shape.size(), input.shape.data(), nullptr,
                                 stage, input.nbytes});
    stage += padded(input.nbytes);
  }
  call.run();
  for (size_t i = 0; i < method.outputs.size(); ++i) {
    const auto output = std::get<TensorView>(call.output(i));
    if (output.nbytes != method.outputs[i].nbytes) {
      throw Error(ErrorCode::kInvalidProgram,
                  "An output changed its size, which the model declares fixed. Export it again.");
    }
    copy_tensor(output, stage);
    stage += padded(output.nbytes);
  }
}

}  // namespace etprof::jni
