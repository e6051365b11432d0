"""How often `etprof compare` is right, on real timings.

Half of the trials compare a model with itself, and half with an export that does 10% more work.
Each is the whole command with its defaults. Exits with 1 if a target is missed.

usage, in a checkout: python bench/compare_trials.py [--trials 50] [--device host]
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MODELS = ROOT / "tests" / "models"

MOST_FALSE_ALARMS = 0.05
LEAST_FOUND = 0.90
MOST_SECONDS = 30


@dataclass(frozen=True)
class Trial:
    verdict: str
    percent: float
    pairs: int
    seconds: float


def etprof(*arguments: str) -> str:
    command = [sys.executable, str(ROOT / "harness"), *arguments]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    if finished.returncode:
        sys.exit(finished.stderr)
    return finished.stdout


def run_trial(after: str, device: str) -> Trial:
    start = time.monotonic()
    models = str(MODELS / "stack10.pte"), str(MODELS / after)
    result = json.loads(etprof("compare", *models, "--device", device, "--format", "json"))
    seconds = time.monotonic() - start
    trial = Trial(
        result["verdict"], result["change"]["percent"], result["after"]["processes"], seconds
    )
    print(f"{after}: {trial}", file=sys.stderr)
    return trial


def summarise(title: str, trials: list[Trial], counted: set[str]) -> float:
    hits = sum(trial.verdict in counted for trial in trials)
    unclear = sum(trial.verdict == "unclear" for trial in trials)
    print(
        f"{title}: {hits} of {len(trials)} ({hits / len(trials):.0%}), {unclear} unclear; medians: "
        f"{statistics.median(trial.percent for trial in trials):+.1f}%, "
        f"{statistics.median(trial.pairs for trial in trials):g} pairs, "
        f"{statistics.median(trial.seconds for trial in trials):.1f} s; "
        f"longest {max(trial.seconds for trial in trials):.1f} s"
    )
    return hits / len(trials)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--trials", type=int, default=50, help="of each kind")
    parser.add_argument("--device", default="host")
    options = parser.parse_args()
    etprof("classpath")  # the build is no part of a trial
    same, more = [], []
    for _ in range(options.trials):
        same.append(run_trial("stack10.pte", options.device))
        more.append(run_trial("stack11.pte", options.device))
    false_alarms = summarise("Same model, called changed", same, {"slower", "faster"})
    found = summarise("10% more work, called slower", more, {"slower"})
    longest = max(trial.seconds for trial in same + more)
    met = false_alarms <= MOST_FALSE_ALARMS and found >= LEAST_FOUND and longest <= MOST_SECONDS
    print(
        f"Targets (at most {MOST_FALSE_ALARMS:.0%}, at least {LEAST_FOUND:.0%}, "
        f"{MOST_SECONDS} s a trial): {'met' if met else 'MISSED'}"
    )
    sys.exit(0 if met else 1)


if __name__ == "__main__":
    main()
