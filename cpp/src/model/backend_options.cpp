#include "model/backend_options.h"

#include "base/text.h"

namespace etprof::internal {
namespace {

void check_option_name(const char* what, const std::string& name) {
  if (name.empty() || name.size() >= executorch::runtime::kMaxOptionKeyLength ||
      name.find('\0') != std::string::npos) {
    throw Error(ErrorCode::kInvalidArgument,
                format("A backend option's %s is '%s'. Give 1 to 63 bytes, none of them NUL.", what,
                       name.c_str()));
  }
}

}  // namespace

BackendOptions::BackendOptions(const std::vector<BackendOption>& options) {
  for (const BackendOption& option : options) {
    check_option_name("backend", option.backend);
    check_option_name("key", option.key);
    auto& stored = by_backend_[option.backend].emplace_back();
    option.key.copy(stored.key, option.key.size());
    std::visit([&](auto value) { stored.value = value; }, option.value);
  }
  for (auto& [backend, stored] : by_backend_) {
    if (map_.set_options(backend.c_str(), {stored.data(), stored.size()}) !=
        executorch::runtime::Error::Ok) {
      throw Error(ErrorCode::kInvalidArgument,
                  format("Options are given for %zu backends. ExecuTorch takes at most 8.",
                         by_backend_.size()));
    }
  }
}

}  // namespace etprof::internal
