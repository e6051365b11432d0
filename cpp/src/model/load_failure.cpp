#include "model/load_failure.h"

#include <executorch/runtime/backend/interface.h>

#include "base/text.h"
#include "etprof/runtime.h"

namespace etprof::internal {
namespace {

std::string this_runtime() {
  const std::string version = executorch_version();
  return version.empty() ? "this ExecuTorch" : "this runtime, ExecuTorch " + version;
}

std::string unknown_part() {
  return format(
      "it holds something that is unknown to %s, so it is too new, unless it is damaged. Export "
      "it with that version, or update etprof",
      this_runtime().c_str());
}

std::string lacks_library(const std::string& backend) {
  const char* library = backend == "OpenvinoBackend"
                            ? "libopenvino_c.so. Install OpenVINO and set OPENVINO_LIB_PATH to it"
                        : backend == "QnnBackend"
                            ? "Qualcomm's libQnn*.so. Put the QNN SDK's on the library path"
                            : "a library or a device of its own. Install what the backend needs";
  return format("its backend %s cannot find %s, or export the model for another backend",
                backend.c_str(), library);
}

std::string too_old() {
  return format("it is too old for %s. Export it again with that version", this_runtime().c_str());
}

std::string too_new() {
  return format("it is too new for %s. Export it with that version, or update etprof",
                this_runtime().c_str());
}

}  // namespace

std::optional<std::string> other_release(const Malformed& malformed) {
  if (malformed.age == Malformed::kDamaged) return std::nullopt;
  return malformed.age == Malformed::kTooOld ? too_old() : too_new();
}

std::optional<std::string> cause_in_log(const std::string& reason) {
  const auto says = [&](const char* words) { return reason.find(words) != std::string::npos; };
  if (says("constant_buffer path")) return too_old();
  if (says("is newer than the highest")) return too_new();
  if (says("Cannot Open QNN library")) return lacks_library("QnnBackend");
  for (const char* words :
       {"Unhandled node type", "Unhandled value type", "Unhandled Quantization Parameters",
        "Serialization Format version identifier", "Unknown instruction", "Unknown KernelTypes",
        "Unknown data location"}) {
    if (says(words)) return unknown_part();
  }
  return std::nullopt;
}

std::string missing_operator(const std::string& reason) {
  // Do not advise an export without these kernels, which would run several times slower.
  if (reason.find("llama::") != std::string::npos) {
    return "it needs the llama:: kernels, which this build lacks. Build ExecuTorch with "
           "-DEXECUTORCH_BUILD_KERNELS_LLM=ON, or run it through etprof, which loads them";
  }
  return "it needs an operator that this build lacks. Build against an ExecuTorch that has the "
         "kernel, give etprof a --library with it, or export the model without that operator";
}

std::optional<std::string> missing_backend(const std::vector<std::string>& backends) {
  for (const std::string& name : backends) {
    const auto* backend = executorch::runtime::get_backend_class(name.c_str());
    if (backend && backend->is_available()) continue;
    if (backend) return lacks_library(name);
    std::string linked;
    for (const std::string& other : registered_backends()) append_item(linked, other);
    return format(
        "it needs the backend %s, and this build has [%s]. Export it for one of those, "
        "or build against an ExecuTorch that has the backend",
        name.c_str(), linked.c_str());
  }
  return std::nullopt;
}

}  // namespace etprof::internal
