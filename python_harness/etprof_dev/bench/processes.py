"""Timing whole processes."""

import os
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

from etprof._base.errors import EtprofError
from etprof_dev.bench.figures import Figure, middle, ratios


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mb: float


Costs = Mapping[str, list[Cost]]


def fill(figure: Figure, costs: Costs | None, field: str, over: str, under: str) -> Figure:
    """Give `figure` the ratio of two subjects in one field of their costs."""
    if costs is None:
        return replace(figure, note="give --torch-python")
    values = {name: [getattr(cost, field) for cost in each] for name, each in costs.items()}
    value, spread = middle(ratios(values[over], values[under]))
    details = {f"{name}_{field}": median(each) for name, each in values.items()}
    return replace(figure, value=value, spread=spread, details=details)


@contextmanager
def on_one_core() -> Iterator[None]:
    """Cores differ in speed. The processes that start meanwhile inherit the choice."""
    if sys.platform != "linux":
        yield
        return
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(allowed)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def run(command: list[str], folder: Path) -> Cost:
    python, log = command[0], folder / "log"
    env = {
        **os.environ,
        # Inspector runs the flatc that its package installs beside the Python.
        "PATH": os.pathsep.join([str(Path(python).parent), *os.get_exec_path()]),
        # However each side was installed, its first run compiles its modules for the timed ones.
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": str(folder / "bytecode"),
    }
    with log.open("wb") as output:
        redirect = [(os.POSIX_SPAWN_DUP2, output.fileno(), stream) for stream in (1, 2)]
        start = time.perf_counter()
        try:
            _, status, usage = os.wait4(
                os.posix_spawn(python, command, env, file_actions=redirect), 0
            )
        except OSError as error:
            raise EtprofError(
                f"{python}: cannot start it: {error.strerror}. Give a Python."
            ) from None
        seconds = time.perf_counter() - start
    if status:
        cause = log.read_text(errors="replace").strip().rpartition("\n")[2] or "it gave no reason"
        raise EtprofError(
            f"{python} could not read a trace: {cause}. Check its packages and the free memory."
        )
    return Cost(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)
