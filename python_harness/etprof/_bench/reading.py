"""`report` as a whole process, against ExecuTorch's Inspector and against a tenth of the events."""

import os
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from etprof._bench.figures import Figure, Settings, interleave, middle, ratios, small_model
from etprof._bench.native import timer
from etprof._console import progress
from etprof._errors import EtprofError

_EVENTS_IN_A_RUN = 801
_REPORT = (sys.executable, "-m", "etprof", "report")
_INSPECT = (
    "import sys; from executorch.devtools import Inspector; "
    "assert len(Inspector(etdump_path=sys.argv[1]).to_dataframe())"
)


@dataclass(frozen=True)
class _Cost:
    seconds: float
    peak_mb: float


_Costs = Mapping[str, list[_Cost]]


def measure(settings: Settings) -> Iterator[Figure]:
    runs = (1, 12, 120) if settings.quick else (1, 1250, 12_500)
    small, large, huge = (f"{count * _EVENTS_IN_A_RUN:,} events" for count in runs)
    with TemporaryDirectory() as folder:
        of_small, of_large, growth = _take_turns(Path(folder), runs, settings)

    def figure(key: str, size: str, against: str = "Inspector") -> Figure:
        return Figure(f"report.{key}", f"report, {size}: {key.partition('.')[2]}", against, None)

    speed, memory = ("seconds", "inspector", "report"), ("peak_mb", "report", "inspector")
    yield _fill(replace(figure("large.speed", large), at_least=60), of_large, *speed)
    yield _fill(replace(figure("large.memory", large), at_most=0.2), of_large, *memory)
    yield _fill(replace(figure("small.speed", small), at_least=15), of_small, *speed)
    for key, field in (("huge.time", "seconds"), ("huge.memory", "peak_mb")):
        yield _fill(replace(figure(key, huge, large), at_most=11), growth, field, "huge", "large")


def _fill(figure: Figure, costs: _Costs | None, field: str, over: str, under: str) -> Figure:
    """Give `figure` the ratio of two subjects in one field of their costs."""
    if costs is None:
        return replace(figure, note="give --torch-python")
    values = {name: [getattr(cost, field) for cost in each] for name, each in costs.items()}
    value, spread = middle(ratios(values[over], values[under]))
    details = {f"{name}_{field}": median(each) for name, each in values.items()}
    return replace(figure, value=value, spread=spread, details=details)


def _take_turns(
    folder: Path, runs: Sequence[int], settings: Settings
) -> tuple[_Costs | None, _Costs | None, _Costs]:
    """Both readers on the small and on the large trace, then ours on the large and the huge."""
    small, large, huge = (_save_trace(folder, count) for count in runs)

    def turns(rounds: int, **commands: list[str]) -> _Costs:
        subjects = {name: partial(_run, command, folder) for name, command in commands.items()}
        return interleave(subjects, 2 if settings.quick else rounds)

    of_small = of_large = None
    _run([*_REPORT, small], folder)
    if settings.torch_python:
        inspect = (str(settings.torch_python), "-c", _INSPECT)
        with progress("Timing report against Inspector, which takes minutes"):
            _run([*inspect, small], folder)
            of_small = turns(7, report=[*_REPORT, small], inspector=[*inspect, small])
            of_large = turns(3, report=[*_REPORT, large], inspector=[*inspect, large])
    with progress("Timing report on ten times the events"):
        return of_small, of_large, turns(5, large=[*_REPORT, large], huge=[*_REPORT, huge])


def _save_trace(folder: Path, runs: int) -> str:
    path = folder / f"{runs}.etdump"
    with timer(small_model("chain400")) as native:
        native.save_etdumpgen_trace(runs, path)
    return str(path)


def _run(command: list[str], folder: Path) -> _Cost:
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
    return _Cost(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)
