"""What it changes that the bundle's threads poll for work as long as an Android build's do."""

import os
import re
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from etprof._base.console import progress
from etprof._build.host import build_programs
from etprof._build.programs import EXECUTOR_RUNNER, SPIN_LIBRARY
from etprof_dev.bench.figures import Figure, Settings, interleave, middle, ratios, small_model

#: Each model, and how many runs fill about a tenth of a second.
_RUNS = {"encoder_xnnpack": 100, "convnet_xnnpack": 200, "stack10": 100}
_THREADS = 2


def measure(settings: Settings) -> Iterator[Figure]:
    programs = build_programs()
    for model, runs in _RUNS.items():
        timed = partial(_milliseconds, programs, model, runs)
        subjects = {"linux": partial(timed, ""), "android": partial(timed, programs / SPIN_LIBRARY)}
        with progress(f"Timing {model} with both ways of waiting"):
            times = interleave(subjects, 2 if settings.quick else 21)
        value, spread = middle(ratios(times["linux"], times["android"]))
        yield Figure(
            f"spin.{model}",
            f"The wheel's own short polling, on {_THREADS} threads: {model}",
            "polling as on Android",
            value,
            spread=spread,
        )


def _milliseconds(programs: Path, model: str, runs: int, preload: str | Path) -> float:
    command: list[str | Path] = [programs / EXECUTOR_RUNNER, "--model_path", small_model(model)]
    command += [f"--num_executions={runs}", f"--cpu_threads={_THREADS}", "--print_output=none"]
    env = {**os.environ, "LD_PRELOAD": str(preload)}
    said = subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout
    return float(re.findall(r"in ([\d.]+) ms", said)[0])
