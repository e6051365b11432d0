"""Set the saving that each finding for LLMs estimates against the gain of its fix.

usage: llm_savings.py DIR [OPTION...]

DIR holds the models of export_llm_faults.py. The options, such as --runtime, go to `etprof llm`.
Times are medians of processes that take turns.
"""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from etprof_dev.bench.figures import interleave

FOLDER, PROMPT, ROUNDS = Path(sys.argv[1]), 31, 7
#: Each rule, the model that has its fault, and the one that fixes it.
FIXES = (
    ("whole-cache-attention", "plain", "fused"),
    ("context-above-use", "plain", "short"),
    ("float-llm-weights", "fused", "quantised"),
    ("prompt-token-by-token", "static", "fused"),
)


def etprof(*arguments: object) -> dict[str, Any]:
    command = [sys.executable, "-m", "etprof", *map(str, arguments), "--format", "json"]
    return json.loads(subprocess.check_output(command))


def measure(name: str) -> dict[str, Any]:
    """Times are those with profiling off."""
    model = FOLDER / f"{name}.pte"
    with TemporaryDirectory() as folder:
        options = "-p", PROMPT, "-n", 32, "-r", 9, "--threads", 1, "--trace", f"{folder}/t.etdump"
        run = etprof("llm", model, *options, *sys.argv[2:])
    inspected, (result,) = etprof("inspect", model), run["results"]
    groups = run["report"]["profiles"][0]["groups"]
    findings = sorted(
        run["report"]["findings"], key=lambda f: groups[f["group"]]["tag"] == "decode"
    )
    return {
        "findings": {finding["rule"]: finding for finding in findings},
        "step_ms": 1000 / result["decode_tokens_per_s"],
        "prompt_token_ms": result["ttft_ns"] / 1e6 / PROMPT,
        "planned": inspected["methods"][0]["planned_bytes"],
        "weights": inspected["weight_bytes"],
    }


if __name__ == "__main__":
    names = sorted({name for _, *pair in FIXES for name in pair})
    found = interleave({name: partial(measure, name) for name in names}, ROUNDS)
    for rule, faulty, fixed in FIXES:
        time = "prompt_token_ms" if rule == "prompt-token-by-token" else "step_ms"
        slow, fast = (median(each[time] for each in found[name]) for name in (faulty, fixed))
        saving_ms = median(each["findings"][rule]["at_stake_ms"] for each in found[faulty])
        print(f"{rule}: estimate {saving_ms:.2f} ms, gain {slow - fast:.2f} of {slow:.2f}")
        before, after = found[faulty][0], found[fixed][0]
        finding = before["findings"][rule]
        if saving := finding["at_stake_bytes"] / 2**20:
            memory = "weights" if rule == "float-llm-weights" else "planned"
            print(
                f"  estimate {saving:.1f} MiB, gain {(before[memory] - after[memory]) / 2**20:.1f}"
            )
