// A model's .ptd files as one map. ExecuTorch crashes when a delegate wants a key and there is no
// map, so a model has one even without files.
#pragma once

#include <executorch/extension/flat_tensor/flat_tensor_data_map.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "model/source_loader.h"

namespace etprof::internal {

class DataFiles final : public et::NamedDataMap {
 public:
  // Throws Error for a file that is unreadable or damaged, or repeats another's key.
  DataFiles(const std::vector<Source>& sources, LoadMode mode);

  const std::vector<DataFileInfo>& infos() const { return infos_; }

  // The last key that was asked for in vain since forget_miss(), or "". ExecuTorch looks here
  // before it looks in the program, so a miss need not be a fault.
  const char* last_miss() const { return last_miss_; }
  void forget_miss() { last_miss_[0] = '\0'; }

  et::Result<const et::TensorLayout> get_tensor_layout(std::string_view key) const override;
  et::Result<et::FreeableBuffer> get_data(std::string_view key) const override;
  et::Error load_data_into(std::string_view key, void* buffer, size_t size) const override;
  et::Result<uint32_t> get_num_keys() const override;
  et::Result<const char*> get_key(uint32_t index) const override;

 private:
  struct File {
    std::unique_ptr<SourceLoader> loader;
    executorch::extension::FlatTensorDataMap map;
  };
  struct Place {
    const File* file;
    bool has_layout;
  };

  void add(std::unique_ptr<SourceLoader> loader);
  const Place* find(std::string_view key) const;

  std::vector<std::unique_ptr<File>> files_;
  std::vector<DataFileInfo> infos_;
  std::map<std::string, Place, std::less<>> places_;
  std::vector<const char*> keys_;
  mutable char last_miss_[256] = {};
};

}  // namespace etprof::internal
