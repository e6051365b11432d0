#include "etprof/error.h"

#include "base/text.h"

namespace etprof {

using internal::valid_utf8;

Error::Error(ErrorCode code, const std::string& message, const std::string& reason,
             std::optional<InputMismatch> input)
    : std::runtime_error(
          valid_utf8(reason.empty() ? message : message + " ExecuTorch says: " + reason)),
      code_(code),
      reason_(valid_utf8(reason)) {
  if (input) input_ = {input->index, valid_utf8(input->expected), valid_utf8(input->actual)};
}

}  // namespace etprof
