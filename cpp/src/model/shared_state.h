// The buffers that a program's methods share. An export with share_mutable_buffers plans them into
// a second pool, which is one and the same for all methods; a file has no flag that says so.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/file_index.h"
#include "model/method_memory.h"

namespace etprof::internal {

class SharedState {
 public:
  // `uses` has an entry for each method. With no `choice` they decide, and a doubt is logged.
  // Throws Error if there is no memory.
  SharedState(const std::vector<SecondPool>& uses, std::optional<bool> choice,
              const std::string& model);

  // Null if each method has a pool of its own.
  uint8_t* pool() const { return pool_.data(); }

  // Loading one of these methods writes initial values into the pool, so none may load late.
  const std::vector<size_t>& initialisers() const { return initialisers_; }

 private:
  Block pool_;
  std::vector<size_t> initialisers_;
};

}  // namespace etprof::internal
