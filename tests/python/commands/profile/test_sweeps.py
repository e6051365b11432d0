"""Sweeps and memory in `profile`."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from etprof import read
from etprof._commands.profile.render_sweep import verdict
from etprof._commands.profile.sweep import Point, Result, judge_contest
from etprof._measure.job import Job
from etprof._measure.memory import Memory, memory_between
from etprof._measure.timing import Timing
from etprof._measure.workload import load_workload
from support.browser import opened
from support.in_process import run_etprof
from support.paths import MODELS
from support.tools import assert_refused

SIMILARITY = MODELS / "similarity.pte"
BIG = MODELS / "big_bounds.pte"


def test_thread_counts_by_inputs_and_shapes(runtime, monkeypatch):
    monkeypatch.setattr("etprof._measure.comparing.compare.HOST_TIME_LIMIT_S", 0.1)
    np.save("few.npy", np.ones((2, 256), np.float32))
    lists = ["--threads", 1, "--threads", 2, "--inputs", "few.npy", "--shape", "64X256"]
    result = run_etprof("profile", SIMILARITY, *lists, "--runs", 4, "--runtime", runtime)
    assert result.returncode == 0, result.stderr
    rows = re.findall(
        r"^(\S+) +(\d) .*B .* (best|slower|same|unclear)$", result.stdout, re.MULTILINE
    )
    assert [row[:2] for row in rows] == [(i, t) for i in ("few.npy", "64X256") for t in "12"]
    named = re.findall(r"(?:Best|Fastest measured) for (\S+): (\d) thread", result.stdout)
    assert named == [row[:2] for row in rows if row[2] == "best"]
    assert len(named) == 2
    for number, rows in enumerate((2, 64), 1):
        for threads in (1, 2):
            capture = read(f"similarity-inputs{number}-threads{threads}.etdump").capture
            assert [method.threads for method in capture.methods] == [threads]
            assert [context.shapes for context in capture.contexts] == [((rows, 256),)]


def test_shapes_alone_compete_and_the_page_has_a_chart(browser):
    shapes = ["--shape", "256x256", "--shape", "1x256", "--runs", 3, "--runtime", "native"]
    result = run_etprof("profile", SIMILARITY, *shapes, "-o", "t/s.etdump", "--page", "s.html")
    assert "Best: 1x256, at" in result.stdout, result.stderr
    assert sorted(path.name for path in Path("t").iterdir()) == [
        f"s-inputs{n}.etdump" for n in "12"
    ]
    with opened(browser, Path("s.html").absolute()) as page:
        assert page.locator("canvas").count() == 1
        assert page.locator("tbody tr").count() == 2
        assert "times slower" in page.locator("tbody tr").first.inner_text()


def test_a_slow_shape_gets_its_runs_beside_a_quick_one():
    shapes = ["--shape", "2x16", "--shape", "256x16", "--format", "json"]
    quick, slow = json.loads(run_etprof("profile", MODELS / "long60.pte", *shapes).stdout)["points"]
    assert (quick["timing"]["runs"], slow["timing"]["runs"]) == (50, 50)
    assert (quick["verdict"], slow["verdict"]) == ("best", "slower")
    assert len(slow["samples_ns"]) == 9


@pytest.mark.parametrize(
    ("ratios", "said"),
    [
        ([1.56], "Best: 1 thread, at 1.00 ms."),
        ([1.2], "Fastest measured: 1 thread, at 1.00 ms. Cannot tell it from: 2 threads."),
        ([1.2, 1.15, 1.25] * 3, "Best: 1 thread, at 1.00 ms."),
        ([1.01, 1.02, 0.99] * 3, "Best: 1 thread, at 1.00 ms. As fast: 2 threads."),
        (
            [1.5, 1.2, 0.7] * 3,
            "Fastest measured: 1 thread, at 1.00 ms. Cannot tell it from: 2 threads.",
        ),
    ],
)
def test_a_sweep_is_judged_by_its_processes_and_not_by_their_runs(ratios, said):
    def result(threads, factors):
        times = [factor * np.array([0.4e6, 1e6, 2.5e6]) for factor in factors]
        timing = Timing(threads, 0, 0, 0, 0, True, 3, 0, 0, 0, 0)
        return Result(Point("ones", None, Path()), timing, None, times)

    contest = judge_contest([result(1, [1] * len(ratios)), result(2, ratios)], 0.05)
    assert verdict(contest, name_inputs=False).text == said


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([SIMILARITY, "--shape", "4096x256"], ["--shape 4096x256", "up to 2048x256"]),
        ([SIMILARITY, "--shape", "1x256", "--shape", "1,256"], ["--shape 1,256", "up to"]),
        ([SIMILARITY, "--shape", "big"], ["not a shape"]),
        ([MODELS / "add.pte", "--shape", "2x2"], ["fixed shapes"]),
        ([SIMILARITY, "--threads", "1,,2"], ["--threads: ''"]),
        ([SIMILARITY, "--threads", list(range(101))], ["101 combinations"]),
        ([SIMILARITY, "--threads", "1,2", "-o", "s.csv"], ["A sweep has no csv"]),
    ],
)
def test_bad_sweeps_are_refused(options, words):
    assert_refused(run_etprof("profile", *options), *words)
    assert list(Path().iterdir()) == []


def test_memory_follows_what_a_run_touches(host, tmp_path):
    """Its input is copied into the arena, which is otherwise untouched: 48 MiB, then 3."""
    large = load_workload(BIG, shape="1x3x2048x2048")
    job = Job(host, [large, large.with_inputs("1x3x512x512")], tmp_path)
    more, less = job.measure_memory()
    assert (more.peak_bytes - less.peak_bytes) / 2**20 == pytest.approx(45, abs=2)
    assert more.loaded_bytes < 2**21
    assert more.runtime_bytes > 48 * 2**20  # the caller's own copy


def status(rss, peak, files):
    return f"Name:\tx\nVmHWM:\t {peak} kB\nVmRSS:\t {rss} kB\nRssFile:\t {files} kB\n"


def test_code_and_an_earlier_peak_are_not_the_models():
    loaded, after = status(160, 500, 20), status(200, 500, 30)
    assert memory_between(status(100, 100, 10), loaded, after) == Memory(
        50 << 10, 380 << 10, 120 << 10
    )
    assert memory_between(status(100, 500, 10), loaded, after).peak_bytes == 80 << 10
    assert memory_between("", "", "") is None
