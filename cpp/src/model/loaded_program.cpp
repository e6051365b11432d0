#include "model/loaded_program.h"

#include <cstring>

#include "base/log.h"
#include "base/text.h"
#include "model/file_index.h"
#include "model/load_failure.h"

namespace etprof::internal {
namespace {

LoadMode checked_mode(LoadMode mode) {
  if (mode < LoadMode::kFile || mode > LoadMode::kMmapMlockIgnoreErrors) {
    throw Error(ErrorCode::kInvalidArgument,
                format("The load mode is %d. Give 0 (file), 1 (mmap), 2 (mmap with mlock) or 3 "
                       "(the same, ignoring errors).",
                       static_cast<int>(mode)));
  }
  return mode;
}

[[noreturn]] void bad_program(const SourceLoader& loader, const std::string& cause,
                              const std::string& reason = {}) {
  throw Error(ErrorCode::kInvalidProgram,
              format("Cannot load the model '%s' (%zu bytes): %s.", loader.name().c_str(),
                     loader.length(), cause.c_str()),
              reason);
}

constexpr char kCutOrDamaged[] = "it is cut short or damaged";

std::string not_whole(const std::string& cause) {
  return cause + ". Give a whole .pte file; copy or export it again";
}

[[noreturn]] void cut_or_damaged(const SourceLoader& loader, const Malformed& malformed) {
  bad_program(loader, other_release(malformed).value_or(
                          not_whole(format("%s (%s)", kCutOrDamaged, malformed.cause))));
}

// For a bundled program (.bpte), the loader covers only the .pte inside it.
std::unique_ptr<SourceLoader> open_program(const Source& source, LoadMode mode) {
  auto loader = SourceLoader::open(source, mode);
  try {
    const auto at = find_bundled_program(bytes_of(loader->read(0, kBundleHeadBytes)));
    if (!at) return loader;
    uint32_t size = 0;
    const uint64_t start = *at + sizeof size;
    if (start <= loader->length()) {
      std::memcpy(&size, loader->read(*at, sizeof size).data(), sizeof size);
    }
    if (start + size > loader->length()) throw Malformed{"its program ends past the file's end"};
    loader->narrow(start, size);
    return loader;
  } catch (const Malformed& malformed) {
    cut_or_damaged(*loader, malformed);
  }
}

ProgramIndex read_index(const SourceLoader& loader) {
  FileHeader header;
  try {
    header = read_program_header(bytes_of(loader.read(0, kHeadBytes)), loader.length());
  } catch (const Malformed& malformed) {
    bad_program(loader, other_release(malformed).value_or(not_whole(malformed.cause)));
  }
  try {
    return read_program_index(bytes_of(loader.read(0, header.index_size)), header);
  } catch (const Malformed& malformed) {
    // A program with no weights inside does not record its length, so a cut one shows only here.
    cut_or_damaged(loader, malformed);
  }
}

et::Program verify_and_load(SourceLoader& loader) {
  const LogMark mark;
  auto program = et::Program::load(&loader, et::Program::Verification::InternalConsistency);
  if (program.error() == et::Error::InvalidProgram) {
    const std::string reason = mark.reason();
    bad_program(loader, cause_in_log(reason).value_or(not_whole(kCutOrDamaged)), reason);
  }
  if (!program.ok()) {
    throw Error(static_cast<ErrorCode>(program.error()),
                format("Cannot load the model '%s'.", loader.name().c_str()), mark.reason());
  }
  return std::move(*program);
}

}  // namespace

LoadedProgram::LoadedProgram(const Source& source, const LoadOptions& options)
    : backend_options_(options.backend_options),
      loader_(open_program(source, checked_mode(options.mode))),
      index_(read_index(*loader_)),
      program_(verify_and_load(*loader_)),
      fingerprint_(loader_->fingerprint()),
      data_(options.data, options.mode),
      state_(index_.second_pools, options.share_state, name()),
      pool_(options.threads) {}

et::Result<et::MethodMeta> LoadedProgram::method_meta(const MethodInfo& method) const {
  return program_.method_meta(method.name.c_str());
}

et::Result<et::Method> LoadedProgram::load_method(const MethodInfo& method,
                                                  et::MemoryManager& memory,
                                                  et::EventTracer* tracer) {
  data_.forget_miss();
  return program_.load_method(method.name.c_str(), &memory, tracer, &data_,
                              &backend_options_.map());
}

void LoadedProgram::explain_failed_load(const MethodInfo& method, et::Error error,
                                        const std::string& reason) const {
  throw Error(static_cast<ErrorCode>(error),
              format("Cannot load the method '%s' of '%s': %s.", method.name.c_str(),
                     name().c_str(), likely_cause(method, error, reason).c_str()),
              reason);
}

std::string LoadedProgram::likely_cause(const MethodInfo& method, et::Error error,
                                        const std::string& reason) const {
  std::string files;
  for (const DataFileInfo& file : data_files()) append_item(files, "'" + file.name + "'");
  const char* key = data_.last_miss();
  if (*key != '\0' && !program_holds(key)) {
    return format(
        "its weights are missing: the key '%s' is in %s%s. Give every .ptd file that "
        "was exported with this model",
        key, files.empty() ? "a data file, and none was given" : "none of ", files.c_str());
  }
  if (const auto cause = missing_backend(method.backends)) return *cause;
  if (const auto cause = cause_in_log(reason)) return *cause;
  if (error == et::Error::OperatorMissing) return missing_operator(reason);
  if (error == et::Error::MemoryAllocationFailed) return "there is not enough memory";
  if (error == et::Error::AccessFailed) return "a file could not be read. Load the model again";
  if (!files.empty()) {
    return format("the data in %s may be damaged or belong to another model", files.c_str());
  }
  return "the file may be damaged or made for another ExecuTorch, or an option may be wrong";
}

bool LoadedProgram::program_holds(const char* key) const {
  const auto map = program_.get_named_data_map();
  if (!map.ok()) return false;
  const auto count = (*map)->get_num_keys();
  for (uint32_t i = 0; count.ok() && i < *count; ++i) {
    const auto other = (*map)->get_key(i);
    if (other.ok() && std::strcmp(*other, key) == 0) return true;
  }
  return false;
}

}  // namespace etprof::internal
