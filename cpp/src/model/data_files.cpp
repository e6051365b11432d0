#include "model/data_files.h"

#include "base/log.h"
#include "base/text.h"
#include "model/file_index.h"
#include "model/load_failure.h"

namespace etprof::internal {
namespace {

[[noreturn]] void bad_data_file(const SourceLoader& loader, const std::string& cause,
                                const std::string& reason = {}) {
  throw Error(ErrorCode::kInvalidExternalData,
              format("Cannot load the data file '%s' (%zu bytes): %s.", loader.name().c_str(),
                     loader.length(), cause.c_str()),
              reason);
}

std::string not_whole_data(const std::string& cause) {
  return cause + ". Give the whole .ptd file that was exported with the model";
}

std::vector<DataEntry> read_entries(const SourceLoader& loader) {
  try {
    const auto header = read_data_header(bytes_of(loader.read(0, kHeadBytes)), loader.length());
    return read_data_index(bytes_of(loader.read(0, header.index_size)), header);
  } catch (const Malformed& malformed) {
    bad_data_file(loader, other_release(malformed).value_or(not_whole_data(malformed.cause)));
  }
}

}  // namespace

DataFiles::DataFiles(const std::vector<Source>& sources, LoadMode mode) {
  for (const Source& source : sources) add(SourceLoader::open(source, mode));
}

void DataFiles::add(std::unique_ptr<SourceLoader> loader) {
  const std::vector<DataEntry> entries = read_entries(*loader);
  const LogMark mark;
  auto map = executorch::extension::FlatTensorDataMap::load(loader.get());
  if (!map.ok()) {
    const std::string reason = mark.reason();
    bad_data_file(*loader, cause_in_log(reason).value_or(not_whole_data("it is damaged")), reason);
  }
  files_.push_back(std::unique_ptr<File>(new File{std::move(loader), std::move(*map)}));
  const File& file = *files_.back();
  infos_.push_back({valid_utf8(file.loader->name()), entries.size()});

  for (const DataEntry& entry : entries) {
    const auto [place, is_new] = places_.emplace(entry.key, Place{&file, entry.has_layout});
    if (!is_new) {
      throw Error(ErrorCode::kInvalidExternalData,
                  format("The data files '%s' and '%s' both hold the key '%s'. Give each of the "
                         "model's .ptd files once.",
                         place->second.file->loader->name().c_str(), file.loader->name().c_str(),
                         entry.key.c_str()));
    }
    keys_.push_back(place->first.c_str());
  }
}

const DataFiles::Place* DataFiles::find(std::string_view key) const {
  const auto place = places_.find(key);
  if (place != places_.end()) return &place->second;
  last_miss_[key.copy(last_miss_, sizeof last_miss_ - 1)] = '\0';
  return nullptr;
}

et::Result<const et::TensorLayout> DataFiles::get_tensor_layout(std::string_view key) const {
  const Place* place = find(key);
  if (!place) return et::Error::NotFound;
  if (!place->has_layout) return et::Error::InvalidExternalData;
  return place->file->map.get_tensor_layout(key);
}

et::Result<et::FreeableBuffer> DataFiles::get_data(std::string_view key) const {
  const Place* place = find(key);
  if (!place) return et::Error::NotFound;
  return place->file->map.get_data(key);
}

et::Error DataFiles::load_data_into(std::string_view key, void* buffer, size_t size) const {
  const Place* place = find(key);
  if (!place) return et::Error::NotFound;
  if (!place->has_layout) return et::Error::InvalidExternalData;
  return place->file->map.load_data_into(key, buffer, size);
}

et::Result<uint32_t> DataFiles::get_num_keys() const { return static_cast<uint32_t>(keys_.size()); }

et::Result<const char*> DataFiles::get_key(uint32_t index) const {
  if (index >= keys_.size()) return et::Error::InvalidArgument;
  return keys_[index];
}

}  // namespace etprof::internal
