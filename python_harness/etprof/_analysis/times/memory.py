"""Memory by allocator."""

import numpy as np

from etprof._analysis.stats import summarize_groups
from etprof._analysis.times.profile import AllocatorUse
from etprof._trace import Trace, limits
from etprof._trace.arrays import Array, factorize, group_order


def memory_by_allocator(trace: Trace, chosen: Array) -> list[AllocatorUse]:
    """Summarise the allocation events at the indexes `chosen`, largest total first."""
    if not len(chosen):
        return []
    stored = trace.allocations
    name = stored.allocator[chosen]
    # Ids restart in each run, so the name says which allocator it is, where there is one.
    keys, code = factorize(np.where(name >= 0, name, stored.allocator_id[chosen] - (1 << 33)))
    limits.check_count(len(keys), limits.MAX_SIGNATURES, "allocators")
    order, bounds = group_order(code, len(keys))
    sizes, run = stored.allocation_size[chosen][order], stored.run[chosen][order]
    run_starts = np.union1d(bounds[:-1], np.flatnonzero(np.diff(run)) + 1)
    per_run = np.add.reduceat(sizes, run_starts)
    peaks = np.maximum.reduceat(per_run, np.searchsorted(run_starts, bounds[:-1]))
    uses = [
        AllocatorUse(
            trace.strings[key] if key >= 0 else f"allocator {key + (1 << 33)}",
            stats.count,
            stats.total,
            stats.max,
            peak,
        )
        for key, stats, peak in zip(
            keys.tolist(), summarize_groups(sizes, bounds), peaks.tolist(), strict=True
        )
    ]
    return sorted(uses, key=lambda use: -use.total_bytes)
