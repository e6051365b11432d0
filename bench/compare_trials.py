"""How often `etprof compare` is right, on real timings. Exits with 1 if a target is missed.

gate: at --fail-above 10 and beside a busy process, a model on three sizes of input against itself,
and against one that does 30% more work on one of those sizes.
verdict: with no gate, a model against itself, and against one that does 10% more work.

usage, with etprof installed: python bench/compare_trials.py gate|verdict [--trials 50]
"""

import argparse
import json
import math
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

MODELS = Path(__file__).resolve().parents[1] / "tests" / "models"

ROWS = 8, 64, 256
MOST_SECONDS = 30


@dataclass(frozen=True)
class Trial:
    verdict: str
    fails: bool
    worst: str | None  #: the sizes that were named first
    percent: float  #: of the worst slice
    pairs: int
    seconds: float


def run_trial(before: str, after: str, options: Sequence[str]) -> Trial:
    models = str(MODELS / f"{before}.pte"), str(MODELS / f"{after}.pte")
    command = [sys.executable, "-m", "etprof", "compare", *models, *options, "--format", "json"]
    start = time.monotonic()
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    if finished.returncode > 1 or not finished.stdout:
        sys.exit(finished.stderr)
    result = json.loads(finished.stdout)
    trial = Trial(
        result["verdict"],
        finished.returncode == 1,
        result["worse"][0]["sizes"] if result["worse"] else None,
        result["slices"][0]["change"]["percent"],
        result["after"]["processes"],
        time.monotonic() - start,
    )
    print(f"{after}: {trial}", file=sys.stderr, flush=True)
    return trial


def run_trials(
    asked: argparse.Namespace, model: str, slower: str, *options: str
) -> tuple[list[Trial], list[Trial]]:
    options += ("--device", asked.device)
    run_trial(model, model, [*options, "--time-limit", "0"])  # the build is no part of a trial
    with ThreadPoolExecutor(asked.at_once) as pool:
        afters = [model, slower] * asked.trials
        trials = list(pool.map(lambda after: run_trial(model, after, options), afters))
    return trials[::2], trials[1::2]


def meets(title: str, trials: list[Trial], is_right: Callable[[Trial], bool], least: float) -> bool:
    right, needed = sum(map(is_right, trials)), math.ceil(round(least * len(trials), 6))
    print(
        f"{title}: {right} of {len(trials)}, against a target of {needed}. Medians: "
        f"{statistics.median(trial.percent for trial in trials):+.1f}% in the worst slice, "
        f"{statistics.median(trial.pairs for trial in trials):g} processes, "
        f"{statistics.median(trial.seconds for trial in trials):.1f} s. "
        f"Longest: {max(trial.seconds for trial in trials):.1f} s"
    )
    return right >= needed


def gate(asked: argparse.Namespace) -> list[bool]:
    with TemporaryDirectory() as samples:
        for rows in ROWS:
            np.save(
                Path(samples, f"{rows}.npy"),
                np.random.default_rng(0).random((rows, 16), np.float32),
            )
        options = ["--inputs", samples, "--fail-above", "10"]
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
            try:
                same, more = run_trials(asked, "long10", "long13", *options)
            finally:
                busy.kill()
    longest = f"[{ROWS[-1]},16]"
    return [
        meets("Same model, passed", same, lambda trial: not trial.fails, 0.96),
        meets("30% more work, failed and named", more, lambda t: t.fails and t.worst == longest, 1),
    ]


def verdict(asked: argparse.Namespace) -> list[bool]:
    same, more = run_trials(asked, "stack10", "stack11")
    return [
        meets(
            "Same model, not called changed", same, lambda t: t.verdict in ("same", "unclear"), 0.95
        ),
        meets("10% more work, called slower", more, lambda trial: trial.verdict == "slower", 0.9),
        meets(f"Within {MOST_SECONDS} s", same + more, lambda t: t.seconds <= MOST_SECONDS, 1),
    ]


def main() -> None:
    benchmarks = {"gate": gate, "verdict": verdict}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("--trials", type=int, default=50, help="of each kind")
    parser.add_argument("--device", default="host")
    parser.add_argument("--at-once", type=int, default=1, help="trials, which disturb each other")
    options = parser.parse_args()
    met = all(benchmarks[options.benchmark](options))
    print("The targets are met." if met else "A target is MISSED.")
    sys.exit(0 if met else 1)


if __name__ == "__main__":
    main()
