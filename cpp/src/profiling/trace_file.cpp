#include "profiling/trace_file.h"

#include <algorithm>

#include "profiling/etdump_writer.h"
#include "profiling/trailer.h"

namespace etprof::internal {
namespace {

// Keeps at most `max_runs` by taking the newest run of each queue in turn, so rare runs stay.
void thin_out(Snapshot& snapshot, size_t max_runs) {
  struct Share {
    RunSpan* runs;
    RunCounts* counts;
    size_t kept;
  };
  std::vector<Share> shares;
  for (Snapshot::Context& context : snapshot.contexts) {
    shares.push_back({&context.usual, &context.counts, 0});
    shares.push_back({&context.unusual, &context.counts, 0});
  }
  size_t left = max_runs;
  for (size_t with_more = shares.size(); left > 0 && with_more > 0;) {
    const size_t portion = std::max<size_t>(1, left / with_more);
    with_more = 0;
    for (Share& share : shares) {
      const size_t given = std::min({portion, left, share.runs->size - share.kept});
      share.kept += given;
      left -= given;
      with_more += share.kept < share.runs->size;
    }
  }
  for (const Share& share : shares) {
    const auto dropped = static_cast<int64_t>(share.runs->size - share.kept);
    share.counts->dropped += dropped;
    snapshot.dropped += dropped;
    *share.runs = share.runs->newest(share.kept);
  }
  snapshot.loads = snapshot.loads.newest(std::min(snapshot.loads.size, max_runs));
}

std::vector<const Run*> in_order_of_arrival(const Snapshot& snapshot) {
  std::vector<const Run*> runs;
  const auto gather = [&](const Run& run) { runs.push_back(&run); };
  snapshot.loads.for_each(gather);
  for (const Snapshot::Context& context : snapshot.contexts) {
    context.unusual.for_each(gather);
    context.usual.for_each(gather);
  }
  std::sort(runs.begin(), runs.end(),
            [](const Run* one, const Run* other) { return one->arrival < other->arrival; });
  return runs;
}

}  // namespace

std::vector<uint8_t> encode_trace(const trailer::Capture& settings, Snapshot snapshot,
                                  int64_t max_runs) {
  thin_out(snapshot, std::clamp<int64_t>(max_runs, 0, INT32_MAX));
  trailer::Capture capture = settings;
  capture.capture_id = *snapshot.id;
  capture.dropped_runs = snapshot.dropped;
  capture.uncounted_runs = snapshot.uncounted;
  for (const Origin* origin : snapshot.methods) capture.methods.push_back(*origin);
  for (const auto& [entry, counts, usual, unusual] : snapshot.contexts) {
    capture.contexts.push_back(describe_context(entry->method, *entry->circumstances, counts));
  }
  const std::vector<const Run*> runs = in_order_of_arrival(snapshot);
  return write_etdump(runs, write_trailer(capture, runs));
}

}  // namespace etprof::internal
