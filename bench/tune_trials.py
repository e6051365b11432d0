"""Tune each model that tune_models.py exported, exactly and with --min-sqnr 25, on one thread.

usage: tune_trials.py DIR [NAME[:DB]...] [-- OPTIONS OF etprof tune]

Each tuning leaves its model and its JSON in DIR. The table at the end is of all that are there.
"""

import json
import subprocess
import sys
from pathlib import Path


def tune(folder, trial, options):
    name, _, bound = trial.partition(":")
    stem = f"{name}_{bound or 'exact'}"
    command = [sys.executable, "-m", "etprof", "tune", folder / f"{name}.pt2"]
    command += ["--inputs", folder / name, "-o", folder / f"{stem}.pte", "--format", "json"]
    command += ["--threads", "1", *(["--min-sqnr", bound] if bound else []), *options]
    result = subprocess.run(command, stdout=subprocess.PIPE)
    if result.stdout:
        (folder / f"{stem}.json").write_bytes(result.stdout)


def row(path):
    found = json.loads(path.read_bytes())
    interval = found["speedup_interval"]
    kept = [
        step["name"] + (f" (but {len(step['left_out'])})" if step["left_out"] else "")
        for step in found["steps"]
        if step["kept"]
    ]
    cells = [
        path.stem,
        f"{found['speedup']:.2f}" + (" ({:.2f} to {:.2f})".format(*interval) if interval else ""),
        f"{found['sqnr_db']:.1f} dB",
        f"{found['plain']['size_bytes'] / 2**20:.0f} to {found['size_bytes'] / 2**20:.0f} MiB",
        f"{found['seconds']['total'] / found['seconds']['plain_lowering']:.1f}",
        ", ".join(kept) or "nothing",
    ]
    return f"| {' | '.join(cells)} |"


def main(arguments):
    end = arguments.index("--") if "--" in arguments else len(arguments)
    folder, *trials = arguments[:end]
    folder = Path(folder)
    every = [path.stem + bound for path in sorted(folder.glob("*.pt2")) for bound in ("", ":25")]
    for trial in trials or every:
        tune(folder, trial, arguments[end + 1 :])
    print("| Trial | Times faster | SQNR | Size | Time, in plain lowerings | Kept |")
    print("|---|---|---|---|---|---|")
    print("\n".join(map(row, sorted(folder.glob("*.json")))))


if __name__ == "__main__":
    main(sys.argv[1:])
