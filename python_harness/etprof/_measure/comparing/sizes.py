"""A model's size on disk and in memory, as figures of a comparison."""

from etprof._measure.memory import Memory
from etprof._measure.prompted import Prompted
from etprof._measure.workload import Workload, file_bytes


def sizes(side: Workload | Prompted, memory: Memory | None) -> dict[str, float]:
    found: dict[str, float] = {"file_bytes": file_bytes(side.model, side.data)}
    if memory:
        found |= {"loaded_bytes": memory.loaded_bytes, "peak_bytes": memory.peak_bytes}
    return found
