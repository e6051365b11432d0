"""Set the time of a probe against that of real decode steps at the same position.

usage: llm_probes.py MODEL.pte [ROUNDS]

The target is a ratio within 15% of 1. It is the median over processes, with its quartiles.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from etprof import read
from etprof._analysis.llm_steps import read_steps
from etprof._analysis.times.analyse import analyse
from etprof._devices.select import select_device
from etprof._devices.setup import Runtime, Setup
from etprof._measure.generation import Generator, load_language_model, make_request
from etprof_dev.bench.figures import middle

STEPS = 32


def runs_by_tag(trace_file: Path, tag: str) -> tuple[np.ndarray, np.ndarray]:
    """The positions and durations of the runs with this tag."""
    [profile] = analyse(read(trace_file))
    steps = read_steps(profile, None)
    assert steps
    return steps.position[steps.phase == tag], profile.runs.duration_ns[steps.phase == tag]


def main(path: str, rounds: str = "15") -> None:
    model = load_language_model(Path(path))
    for runtime in Runtime:
        host = select_device("host", Setup(runtime))
        host.prepare()
        with TemporaryDirectory() as scratch:
            generator = Generator(host, model, Path(scratch))
            first = generator.measure(make_request(model, threads=1), repeats=1)
            position = int(np.unique(runs_by_tag(generator.profile(first), "probe")[0])[1])
            request = make_request(model, position - STEPS // 2, STEPS + 1, threads=1)
            measured, ratios = generator.measure(request, repeats=1), []
            for _ in range(int(rounds)):
                trace = generator.profile(measured)
                places, probes = runs_by_tag(trace, "probe")
                nearest = probes[places == places[np.abs(places - position).argmin()]]
                ratios.append(
                    float(np.median(nearest) / np.median(runs_by_tag(trace, "decode")[1]))
                )
        value, (low, high) = middle(ratios)
        print(f"A probe over a step, {runtime.value}: {value:.3f} ({low:.3f} to {high:.3f})")


if __name__ == "__main__":
    main(*sys.argv[1:])
