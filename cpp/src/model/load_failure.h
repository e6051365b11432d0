// Tells a file that is too old, too new or short of a library from one that is damaged.
// A cause continues "Cannot load X: ", holds its fix, and ends without a full stop.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/flat_reader.h"

namespace etprof::internal {

// Nothing for a file that is damaged.
std::optional<std::string> other_release(const Malformed& malformed);

// From what ExecuTorch logged about a failed load; nothing if that shows none of the three.
std::optional<std::string> cause_in_log(const std::string& reason);

// `reason` is what ExecuTorch logged, which names the operator.
std::string missing_operator(const std::string& reason);

// Nothing if each of the backends is linked, and finds what it needs on this device.
std::optional<std::string> missing_backend(const std::vector<std::string>& backends);

}  // namespace etprof::internal
