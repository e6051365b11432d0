// The one exception that the core throws, apart from std::bad_alloc.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

namespace etprof {

// ExecuTorch's error codes that the core raises itself. Any other of its codes may be passed on.
enum class ErrorCode : uint32_t {
  kOk = 0x00,
  kInternal = 0x01,
  kInvalidState = 0x02,
  kNotSupported = 0x10,
  kInvalidArgument = 0x12,
  kOperatorMissing = 0x14,
  kNotFound = 0x20,
  kMemoryAllocationFailed = 0x21,
  kAccessFailed = 0x22,
  kInvalidProgram = 0x23,
  kInvalidExternalData = 0x24,
};

// An input that was refused. For a wrong count, `index` is the first missing or extra input.
struct InputMismatch {
  size_t index;
  std::string expected;
  std::string actual;
};

// what() names the file or argument, the cause and the fix, and ends with reason() if there is one.
// Every text is valid UTF-8 without NUL bytes.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message, const std::string& reason = {},
        std::optional<InputMismatch> input = {});

  ErrorCode code() const { return code_; }
  // What ExecuTorch logged about this failure; often empty.
  const std::string& reason() const { return reason_; }
  const std::optional<InputMismatch>& input() const { return input_; }

 private:
  ErrorCode code_;
  std::string reason_;
  std::optional<InputMismatch> input_;
};

// The model was destroyed, or the process is exiting.
class DestroyedError : public Error {
 public:
  explicit DestroyedError(const std::string& message) : Error(ErrorCode::kInvalidState, message) {}
};

}  // namespace etprof
