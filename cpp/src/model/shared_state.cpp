#include "model/shared_state.h"

#include <algorithm>
#include <map>

#include "base/log.h"
#include "base/text.h"
#include "etprof/error.h"

namespace etprof::internal {
namespace {

using Pools = std::vector<const SecondPool*>;

// Says whether the methods name two buffers at one offset, or one buffer at two offsets.
bool names_disagree(const Pools& pools) {
  std::map<uint64_t, std::string_view> name_at;
  std::map<std::string_view, uint64_t> place_of;
  for (const SecondPool* pool : pools) {
    for (const auto& [offset, name] : pool->names) {
      if (name_at.emplace(offset, name).first->second != name) return true;
      if (place_of.emplace(name, offset).first->second != offset) return true;
    }
  }
  return false;
}

bool file_shares(const Pools& pools, const std::string& model) {
  if (names_disagree(pools)) return false;
  // share_mutable_buffers gives each method the whole pool, and allows no third.
  const bool shares = std::all_of(pools.begin(), pools.end(), [&](const SecondPool* pool) {
    return pool->is_last && pool->size == pools[0]->size;
  });
  if (!shares) {
    log_line('I',
             "Each method keeps its own state: '%.80s' has a custom memory plan, which does not "
             "say what is shared. If its methods should share pool 2, load with shareState(true).",
             model.c_str());
  } else if (std::all_of(pools.begin(), pools.end(), [](auto* p) { return p->names.empty(); })) {
    log_line('I',
             "The methods share their state: '%.80s' is laid out as share_mutable_buffers does it, "
             "though it names no buffer. If they should not, load with shareState(false).",
             model.c_str());
  }
  return shares;
}

}  // namespace

SharedState::SharedState(const std::vector<SecondPool>& uses, std::optional<bool> choice,
                         const std::string& model) {
  Pools pools;
  uint64_t size = 0;
  for (const SecondPool& pool : uses) {
    if (pool.size > 0) pools.push_back(&pool);
    size = std::max(size, pool.size);
  }
  if (pools.size() < 2 || !(choice ? *choice : file_shares(pools, file_name(model)))) return;
  pool_ = Block(size);
  if (!pool_.data()) {
    throw Error(ErrorCode::kMemoryAllocationFailed,
                format("Cannot load the model '%s': there is not enough memory for its state.",
                       model.c_str()));
  }
  for (size_t i = 0; i < uses.size(); ++i) {
    if (uses[i].has_initial_values) initialisers_.push_back(i);
  }
}

}  // namespace etprof::internal
