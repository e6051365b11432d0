"""Two real models' outputs, over samples and sequences."""

from pathlib import Path

import numpy as np
import pytest

from etprof import EtprofError
from etprof._analysis.accuracy.thresholds import Thresholds
from etprof._analysis.accuracy.wording import headline
from etprof._devices.select import select_device
from etprof._devices.setup import Setup
from etprof._measure.expected import load_expectation
from etprof._measure.job import Job
from etprof._measure.samples import compare_outputs, run_samples
from etprof._measure.workload import load_workload
from support.paths import MODELS

FOLDER = MODELS / "accuracy"


@pytest.fixture
def job(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    device = select_device("host", Setup())
    device.prepare()

    def job(*names, inputs=None):
        models = (FOLDER / f"{name}.pte" for name in names)
        workloads = [load_workload(model, inputs=inputs, threads=1) for model in models]
        return Job(device, workloads, tmp_path)

    return job


def write_sequence(folder, length):
    Path(folder).mkdir(parents=True)
    for run in range(length):
        ones = np.ones((1, 4), np.float32)
        np.savez(f"{folder}/{run}.npz", input0=ones, input1=[run], output0=(run + 2) * ones)


def test_a_quantised_detector_that_loses_its_scores_fails_and_the_channels_are_named(job):
    found = compare_outputs(job("detector", "detector_int8", inputs=FOLDER / "detector.npz"))
    [miss] = Thresholds(min_sqnr=40).misses(found)
    assert "in channels 4 to 9 of axis 1" in miss
    assert found.verdict == "disagree"
    assert found.parts[0]["channels 0 to 3 of axis 1"] > 40


def test_a_written_input_is_an_output(job):
    found = compare_outputs(job("writer", "writer_faulty"))
    assert headline(found).startswith("The outputs DISAGREE: written input 1 has an SQNR of 6.0 dB")


def test_a_model_with_state_is_checked_as_its_cache_fills_though_given_single_runs(job):
    write_sequence("samples", 1)
    found = compare_outputs(job("cache", "cache_faulty", inputs=Path("samples")))
    assert found.by_sample()["0.npz"] == 300
    assert (found.verdict, found.worst.sample) == ("disagree", "the samples in a row")
    # The cache has twelve places, so the sequence had to be shortened twice.
    assert "over 8 runs in a row, with input 1 counting up" in found.notes[0]


def test_a_model_with_state_and_no_samples_is_run_on_ones_in_a_row(job):
    found = compare_outputs(job("../counter", "../counter"))
    assert (found.verdict, found.runs) == ("identical", 33)


def test_each_sequence_runs_in_order_from_a_fresh_state(job):
    write_sequence("talks/long", 12)
    write_sequence("talks/short", 2)
    talks = Path("talks")
    found = compare_outputs(job("cache", "cache_faulty", inputs=talks))
    assert (found.samples, found.runs, found.notes) == (2, 14, ())
    assert "on run 12 of long" in Thresholds(min_sqnr=30).misses(found)[0]

    def problems(name):
        alone = job(name, inputs=talks)
        expectation = load_expectation(talks, alone.workloads[0], None, None, Thresholds())
        return expectation.check((sample, found) for sample, [found] in run_samples(alone)).problems

    assert problems("cache") == []
    assert problems("cache_faulty")[0].startswith("12 of 14 runs are wrong, and the worst is long")


def test_expected_outputs_must_cover_each_run_of_a_sequence(job):
    write_sequence("in/talk", 3)
    write_sequence("out/talk", 2)
    [workload] = job("cache", inputs=Path("in")).workloads
    with pytest.raises(EtprofError, match=r"outputs of 2 run.*inputs are of 3"):
        load_expectation(Path("out"), workload, None, None, Thresholds())
