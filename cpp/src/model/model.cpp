#include "etprof/model.h"

#include "base/text.h"
#include "model/model_state.h"

namespace etprof {

using internal::format;

internal::LoadedMethod& internal::ModelState::load_method(size_t index) {
  if (!loaded) {
    throw DestroyedError(format("The model '%s' was destroyed. Load it again.", name.c_str()));
  }
  if (index >= methods.size()) {
    throw Error(ErrorCode::kInvalidArgument,
                format("'%s' has no method %zu.", name.c_str(), index));
  }
  const ExitGuard guard;
  guard.check();
  loaded->methods[index] = std::make_unique<LoadedMethod>(loaded->program, methods[index]);
  return *loaded->methods[index];
}

Model::Model(const Source& program, const LoadOptions& options) {
  const internal::ExitGuard guard;
  guard.check();
  internal::start_executorch();
  // The state stays local until the end, so that a failed load frees it while the guard is held.
  auto state = std::make_unique<internal::ModelState>();
  state->loaded = std::make_unique<internal::ModelState::Loaded>(program, options);
  const internal::LoadedProgram& loaded = state->loaded->program;
  state->name = loaded.name();
  state->methods = loaded.methods();
  state->data_files = loaded.data_files();
  state->threads = loaded.threads();
  for (const size_t method : loaded.state().initialisers()) state->method(method);
  for (size_t i = 0; i < state->methods.size(); ++i) {
    if (state->methods[i].name == "forward") state->method(i);
  }
  state_ = std::move(state);
}

Model::~Model() { destroy(); }

const std::vector<MethodInfo>& Model::methods() const { return state_->methods; }
const std::vector<DataFileInfo>& Model::data_files() const { return state_->data_files; }
int32_t Model::thread_count() const { return state_->threads; }

size_t Model::method_index(std::string_view name) const {
  for (size_t i = 0; i < methods().size(); ++i) {
    if (methods()[i].name == name) return i;
  }
  std::string names;
  for (const MethodInfo& method : methods()) internal::append_item(names, method.name);
  throw Error(ErrorCode::kInvalidArgument,
              format("'%s' has no method '%s'. Its methods are: %s.", state_->name.c_str(),
                     internal::valid_utf8(name).c_str(), names.c_str()));
}

void Model::load_method(size_t method) {
  const std::lock_guard lock(state_->mutex);
  state_->method(method);
}

void Model::destroy() noexcept {
  const std::lock_guard lock(state_->mutex);
  const internal::ExitGuard guard;
  if (guard.admitted()) {
    state_->loaded.reset();
  } else {
    // The backends that would free it may be gone, and the memory is about to go as well.
    static_cast<void>(state_->loaded.release());
  }
}

}  // namespace etprof
