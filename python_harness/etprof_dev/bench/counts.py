"""What a run costs when it is not recorded, counted by callgrind and so free of noise."""

import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from etprof._build.toolchain.process import run_tool
from etprof_dev.bench.figures import Figure, Settings, small_model
from etprof_dev.bench.native import model_arguments, program

#: In the order in which bench/cpp/counted.cpp goes through them. Each has two dumps.
STATES = ("never enabled", "enabled, then disabled", "not sampled", "recorded")
_RUNS = 100
_ALLOCATORS = r"(malloc|calloc|realloc|posix_memalign|aligned_alloc|memalign)"
_LOCKS = r"_*pthread_(mutex_(try)?lock|rwlock_\w*(rd|wr)lock)"
_AGAINST = "profiling compiled out"


@dataclass(frozen=True)
class Count:
    """For one run."""

    instructions: float
    allocations: float
    locks: float


def count(executable: str, model: str) -> dict[str, Count]:
    with TemporaryDirectory() as folder, model_arguments(small_model(model)) as arguments:
        options = ["--tool=callgrind", "--callgrind-out-file=out", "--compress-strings=no"]
        options += ["--toggle-collect=counted_runs", "--dump-after=counted_runs"]
        command: list[str | Path] = ["valgrind", *options, program(executable), str(_RUNS)]
        run_tool(f"Counting instructions of {model}", [*command, *arguments], cwd=Path(folder))
        return {
            state: _read_dump((Path(folder) / f"out.{2 * number}").read_text())
            for number, state in enumerate(STATES, 1)
        }


def _read_dump(dump: str) -> Count:
    def calls_to(function: str) -> int:
        pattern = rf"^cfn={function}(?:@.*)?\ncalls=(?P<calls>\d+)"
        return sum(int(call["calls"]) for call in re.finditer(pattern, dump, re.MULTILINE))

    (total,) = re.findall(r"^totals: (\d+)", dump, re.MULTILINE)
    return Count(int(total) / _RUNS, calls_to(_ALLOCATORS) / _RUNS, calls_to(_LOCKS) / _RUNS)


def measure(settings: Settings) -> Iterator[Figure]:
    if not shutil.which("valgrind"):
        yield Figure("off", "Off, native path", _AGAINST, None, note="install valgrind")
        return
    pairs = [
        (count("etprof_counted_full", model), count("etprof_counted_bare", model))
        for model in ("add", "chain400", "chain400_dynamic")
    ]
    small, large, _ = pairs

    def extra(pair: tuple[dict[str, Count], dict[str, Count]], state: str, what: str) -> float:
        return round(float(getattr(pair[0][state], what) - getattr(pair[1][state], what)), 2)

    def worst(what: str) -> float:
        return max(extra(pair, state, what) for pair in pairs for state in STATES[:3])

    for key, state in zip(("never", "disabled", "unsampled"), STATES[:3], strict=True):
        yield Figure(
            f"off.{key}",
            f"Off, native path: {state}",
            _AGAINST,
            max(extra(pair, state, "instructions") for pair in pairs),
            "more instructions a run",
            at_most=30,
            details={"add_instructions": small[0][state].instructions},
        )
    growth = max(
        extra(large, state, "instructions") - extra(small, state, "instructions")
        for state in STATES[:3]
    )
    yield Figure(
        "off.per_event",
        "Off: chain400 (801 events) over add (3)",
        _AGAINST,
        growth,
        "more instructions a run",
        at_most=0,
    )
    for what in ("allocations", "locks"):
        yield Figure(
            f"off.{what}",
            f"Off: {what}",
            _AGAINST,
            worst(what),
            "more a run",
            at_most=0,
            details={
                "off_per_run": getattr(large[0][STATES[0]], what),
                "recorded_per_run": getattr(large[0]["recorded"], what),
            },
        )
