"""Made-up fleets whose truth is known: neither `fleet` nor `compare` may contradict it."""

import itertools
import random
from dataclasses import dataclass, replace

import numpy as np
import pytest

from etprof._analysis.verdicts.compare_samples import judge
from etprof._analysis.verdicts.significance import Rules
from etprof._commands.fleet.exporting.export import export
from etprof._commands.fleet.exporting.workers import Processes
from etprof._commands.fleet.ranking.analysis import analyse_fleet
from etprof._measure.comparing.traces import read_traces
from etprof._trace.histogram import ERROR
from support.traces import op, run, write_trace

SEEDS = range(24)
MS = 1_000_000
ROWS = (1, 4, 30)


@dataclass
class Truth:
    timed_ns: list
    steady_medians: list  # of each process's timed runs, less the first
    speed: float
    failed: int = 0
    dropped: int = 0


def make_device(chance, folder, model, speed, options):
    truth = Truth([], [], speed)
    mix = [chance.random() ** 2 for _ in ROWS]
    failures, room = chance.choice([0, 0, 0.3]), chance.choice([3, 10])
    folder.mkdir(parents=True)
    for process in range(chance.choice([1, 4])):
        runs, steady = [], []
        for sequence in range(round(60 / options["sample_rate"])):
            [rows] = chance.choices(ROWS, mix)
            outlier = 40 if chance.random() < 0.03 else 1
            ns = round(speed * rows * MS * chance.lognormvariate(0, 0.05) * outlier)
            fails = chance.random() < failures
            if chance.random() >= options["sample_rate"]:
                continue
            truth.failed += fails
            truth.timed_ns += [ns] * (not fails)
            steady += [ns] * (not fails and sequence > 0)
            fate = "kept" if fails or ns > options["slower_than_ns"] else "counted"
            facts = {"model": model, "shapes": ((rows, 8),), "sequence": sequence, "fate": fate}
            runs.append(run(op("mm", ns), error=18 * fails, **facts))
        for index in [n for n, each in enumerate(runs) if each.fate == "kept"][:-room]:
            runs[index] = replace(runs[index], fate="dropped")
            truth.dropped += 1
        truth.steady_medians.append(np.median(steady))
        name = f"{folder.parent.name}{folder.name}{process}"
        for spool, part in enumerate((runs[:20], runs[20:])):
            ids = {"capture_id": f"{name}-{spool}", "process_id": name}
            labels = {"device": folder.name}
            write_trace(
                folder / f"{process}-{spool}.etdump", *part, labels=labels, **ids, **options
            )
    return truth


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    root = tmp_path_factory.mktemp("fleets")
    truths = {}
    for seed in SEEDS:
        chance = random.Random(seed)
        options = {
            "slower_than_ns": chance.choice([0, 3 * MS, 20 * MS]),
            "sample_rate": chance.choice([1, 0.2]),
        }
        model = f"{seed}.pte"
        truths[model] = {
            device: make_device(chance, root / "in" / model / device, model, speed, options)
            for device, speed in zip("ABC", chance.sample([0.5, 1, 1.2, 2, 6], 3), strict=True)
        }
    return root, truths


def test_fleet_counts_ranks_and_estimates_as_the_truth_says(world):
    root, truths = world
    export([root / "in"], root / "out", Processes(1))
    sections = analyse_fleet(root / "out", ["device"], 20).sections
    assert len(sections) == len(SEEDS)
    for section in sections:
        devices = truths[section.model]
        for group in section.groups:
            truth = devices[group.label]
            counts = group.all_runs, group.all_failed_runs, group.dropped_runs
            assert counts == (len(truth.timed_ns), truth.failed, truth.dropped)
            expected = np.percentile(truth.timed_ns, [50, 90, 99])
            found = [group.all_p50_ns, group.all_p90_ns, group.all_p99_ns]
            assert found == pytest.approx(expected, rel=ERROR)
        # Each phone has its own mix of inputs, which must not decide its place.
        usual_ns = [devices[group.label].speed * MS for group in section.groups]
        alike_ns = 0.02 * section.slower_than_ns
        assert all(a > b - alike_ns for a, b in itertools.pairwise(usual_ns)), section.model
        assert section.baseline == section.groups[-1].label


def test_compare_never_states_the_wrong_order(world):
    root, truths = world
    verdicts = []
    for model, devices in truths.items():
        sides = {device: read_traces(root / "in" / model / device) for device in devices}
        for old, new in itertools.combinations(devices, 2):
            found = judge(sides[old], sides[new], Rules(), ending=None)
            assert found.after.samples_ns == pytest.approx(devices[new].steady_medians, rel=ERROR)
            assert found.after.failed_runs == devices[new].failed
            is_slower = devices[new].speed > devices[old].speed
            verdict = found.overall.verdict if found.overall else "unclear"
            assert verdict in ("unclear", "slower" if is_slower else "faster"), model
            verdicts.append(verdict)
    assert verdicts.count("unclear") < len(verdicts) / 2
