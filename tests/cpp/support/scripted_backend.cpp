#include "support/scripted_backend.h"

#include <executorch/runtime/backend/interface.h>

#include "base/log.h"
#include "support/models.h"

namespace etprof::test {

namespace et = executorch::runtime;

class ScriptedBackend final : public et::BackendInterface {
 public:
  static inline ScriptedModel* owner;

  bool is_available() const override { return true; }

  et::Result<et::DelegateHandle*> init(et::BackendInitContext& context, et::FreeableBuffer*,
                                       et::ArrayRef<et::CompileSpec>) const override {
    owner->tracer_at_load = context.event_tracer();
    ++owner->loads;
    return owner;
  }

  et::Error execute(et::BackendExecutionContext& context, et::DelegateHandle*,
                    et::Span<et::EValue*>) const override {
    (*owner->script_)(context.event_tracer());
    return owner->result;
  }

  void destroy(et::DelegateHandle*) const override {
    if (owner->on_destroy) owner->on_destroy();
  }
};

ScriptedModel::ScriptedModel()
    : program_(
          replaced(read_file(path_of("split_xnnpack.pte")), "XnnpackBackend", "ScriptsBackend")) {
  static ScriptedBackend backend;
  internal::start_executorch();
  static const et::Error registered = et::register_backend({"ScriptsBackend", &backend});
  REQUIRE(registered == et::Error::Ok);
  ScriptedBackend::owner = this;
  model_ = std::make_unique<Model>(BufferSource{program_.data(), program_.size(), "scripted.pte"},
                                   with_data());
}

ScriptedModel::~ScriptedModel() { model_.reset(); }

void ScriptedModel::run(const std::function<void(Tracer*)>& script) {
  script_ = &script;
  run_ones(*model_);
}

}  // namespace etprof::test
