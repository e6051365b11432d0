#pragma once

namespace etprof::internal {

// Whether `address` is in a read-only part of this library or of ExecuTorch's, where its bytes can
// never change. False where the system cannot tell. The first call takes the loader's lock.
bool is_constant(const void* address);

}  // namespace etprof::internal
