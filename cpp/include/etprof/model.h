// Loads and runs an ExecuTorch program. Failures throw Error and leave the model usable.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "etprof/error.h"
#include "etprof/metadata.h"
#include "etprof/value.h"

namespace etprof {

// Only kFile is safe against a file that is cut or overwritten while the model is in use.
enum class LoadMode : int32_t { kFile = 0, kMmap = 1, kMmapMlock = 2, kMmapMlockIgnoreErrors = 3 };

struct PathSource {
  std::string path;
};

// Borrowed until the model is destroyed; read by copying if it is not aligned to 16 bytes.
struct BufferSource {
  const void* data;
  size_t size;
  // Stands for the file's name in messages and traces.
  std::string name = "buffer";
};

// Part of an open file, such as an asset in an APK. The descriptor is duplicated, so the caller may
// close it after the load; its position is neither used nor moved.
struct DescriptorSource {
  int fd;
  int64_t offset = 0;
  // -1 reads to the end of the file.
  int64_t length = -1;
  std::string name = "descriptor";
};

using Source = std::variant<PathSource, BufferSource, DescriptorSource>;

struct BackendOption {
  std::string backend;
  std::string key;
  std::variant<int32_t, bool> value;
};

struct LoadOptions {
  // Applies to the program and its data files. A value outside the enum is refused.
  LoadMode mode = LoadMode::kFile;
  // .ptd files, in any order.
  std::vector<Source> data;
  // Size of the process-wide thread pool, up to kMaxThreads; 0 asks for default_thread_count().
  // The pool is resized only while no model is loaded: see Model::thread_count().
  int32_t threads = 0;
  std::vector<BackendOption> backend_options;
  // Whether the methods share their second memory pool, where share_mutable_buffers puts buffers.
  // Unset, the file decides, and the log says so where it leaves a doubt.
  std::optional<bool> share_state;
};

struct DataFileInfo {
  std::string name;
  size_t keys;
};

namespace internal {
class LoadedMethod;
struct ModelState;
}  // namespace internal

// Every member may be called from any thread. Only the destructor must not overlap another call.
class Model {
 public:
  // `program` is a .pte, or a bundled program (.bpte), whose test cases are left unread.
  // Also loads `forward`, if there is one, so that missing weights or operators fail here.
  explicit Model(const Source& program, const LoadOptions& options = {});
  ~Model();
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  // These four take no lock, load nothing and stay valid after destroy().
  const std::vector<MethodInfo>& methods() const;
  // The position in methods(). Throws kInvalidArgument, listing the names there are.
  size_t method_index(std::string_view name) const;
  const std::vector<DataFileInfo>& data_files() const;
  // The size of the thread pool that this model really uses.
  int32_t thread_count() const;

  // Does now what the method's first Call would. Repeating it does nothing.
  void load_method(size_t method);

  // Waits for a Call in progress, then frees the program. May be repeated. From then on
  // load_method() and Call throw DestroyedError.
  void destroy() noexcept;

 private:
  friend class Call;
  std::unique_ptr<internal::ModelState> state_;
};

// One inference. It holds the model's lock for as long as it lives, and allocates nothing:
//
//   Call call(model, method, 1);
//   call.set_input(0, TensorView{...});
//   call.run();
//   copy_tensor(std::get<TensorView>(call.output(0)), destination);
class Call {
 public:
  // Loads the method on first use. Throws unless it takes exactly `input_count` inputs.
  Call(Model& model, size_t method, size_t input_count);

  // For an input that is no tensor, the value that it had at export: the only one it accepts.
  Value traced_input(size_t index) const;

  // Set every input once, in order. The value is checked, then copied, so its memory is free again
  // on return; nothing here blocks. A tensor in another dim order than the method's is rearranged.
  void set_input(size_t index, const Value& value);

  // Runs the method, and records the run if the profiler wants it.
  void run();

  size_t output_count() const;
  // After run(). What the value points to is valid until this Call ends. A tensor's dim_order is
  // null exactly when it is row-major. Throws kNotSupported for ValueKind::kOther.
  Value output(size_t index) const;

 private:
  std::lock_guard<std::mutex> lock_;
  internal::LoadedMethod& method_;
  size_t inputs_set_ = 0;
  bool has_outputs_ = false;
};

}  // namespace etprof
