"""`report` as a whole process, against ExecuTorch's Inspector and against a tenth of the events."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from etprof._base.console import progress
from etprof_dev.bench.figures import Figure, Settings, interleave, small_model
from etprof_dev.bench.native import timer
from etprof_dev.bench.processes import Costs, fill, run

_EVENTS_IN_A_RUN = 801
_REPORT = (sys.executable, "-m", "etprof", "report")
_INSPECT = (
    "import sys; from executorch.devtools import Inspector; "
    "assert len(Inspector(etdump_path=sys.argv[1]).to_dataframe())"
)


def measure(settings: Settings) -> Iterator[Figure]:
    runs = (1, 12, 120) if settings.quick else (1, 1250, 12_500)
    small, large, huge = (f"{count * _EVENTS_IN_A_RUN:,} events" for count in runs)
    with TemporaryDirectory() as folder:
        of_small, of_large, growth = _take_turns(Path(folder), runs, settings)

    def figure(key: str, size: str, against: str = "Inspector") -> Figure:
        return Figure(f"report.{key}", f"report, {size}: {key.partition('.')[2]}", against, None)

    speed, memory = ("seconds", "inspector", "report"), ("peak_mb", "report", "inspector")
    yield fill(replace(figure("large.speed", large), at_least=100), of_large, *speed)
    yield fill(replace(figure("large.memory", large), at_most=0.2), of_large, *memory)
    yield fill(replace(figure("small.speed", small), at_least=15), of_small, *speed)
    for key, field in (("huge.time", "seconds"), ("huge.memory", "peak_mb")):
        yield fill(replace(figure(key, huge, large), at_most=11), growth, field, "huge", "large")


def _take_turns(
    folder: Path, runs: Sequence[int], settings: Settings
) -> tuple[Costs | None, Costs | None, Costs]:
    """Both readers on the small and on the large trace, then ours on the large and the huge."""
    small, large, huge = (_save_trace(folder, count) for count in runs)

    def turns(rounds: int, **commands: list[str]) -> Costs:
        subjects = {name: partial(run, command, folder) for name, command in commands.items()}
        return interleave(subjects, 2 if settings.quick else rounds)

    of_small = of_large = None
    run([*_REPORT, small], folder)
    if settings.torch_python:
        inspect = (str(settings.torch_python), "-c", _INSPECT)
        with progress("Timing report against Inspector, which takes minutes"):
            run([*inspect, small], folder)
            of_small = turns(7, report=[*_REPORT, small], inspector=[*inspect, small])
            of_large = turns(3, report=[*_REPORT, large], inspector=[*inspect, large])
    with progress("Timing report on ten times the events"):
        return of_small, of_large, turns(5, large=[*_REPORT, large], huge=[*_REPORT, huge])


def _save_trace(folder: Path, runs: int) -> str:
    path = folder / f"{runs}.etdump"
    with timer(small_model("chain400")) as native:
        native.save_etdumpgen_trace(runs, path)
    return str(path)
