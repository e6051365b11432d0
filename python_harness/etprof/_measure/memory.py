"""What a model adds to a process's resident memory, from Linux's /proc/PID/status."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Memory:
    loaded_bytes: int  #: the model's own, once it is loaded
    peak_bytes: int  #: the model's own, at the most, from its load to the end of a run
    runtime_bytes: int  #: all else: the process before the load, and the libraries' code


def memory_between(before: str, loaded: str, after: str) -> Memory | None:
    """From the status before the load, after it and after a run. None if those lack sizes."""
    first, second, third = map(_sizes, (before, loaded, after))
    if not {"VmRSS", "VmHWM"} <= first.keys():
        return None

    def runtime(now: dict[str, int]) -> int:
        # Models are read, not mapped, so the files' pages that came since are kernels' code.
        return first["VmRSS"] + now.get("RssFile", 0) - first.get("RssFile", 0)

    # Where the mark could not be reset, it may be from before the load.
    peak = third["VmHWM"] if third["VmHWM"] > first["VmHWM"] else third["VmRSS"]
    loaded_bytes = max(second["VmRSS"] - runtime(second), 0)
    return Memory(loaded_bytes, max(peak - runtime(third), loaded_bytes), runtime(third))


def _sizes(status: str) -> dict[str, int]:
    found = re.findall(r"^(\w+):\s*(\d+) kB$", status, re.MULTILINE)
    return {name: int(kilobytes) << 10 for name, kilobytes in found}
