"""Sweeps and memory in `profile`."""

import re
from pathlib import Path

import numpy as np
import pytest

from etprof import read
from etprof._measure.job import Job
from etprof._measure.memory import Memory, memory_between
from etprof._measure.workload import load_workload
from support.browser import opened
from support.in_process import run_etprof, unwrapped
from support.paths import MODELS
from support.tools import assert_refused

SIMILARITY = MODELS / "similarity.pte"
BIG = MODELS / "big_bounds.pte"


def test_thread_counts_by_inputs_and_shapes(runtime):
    np.save("few.npy", np.ones((2, 256), np.float32))
    lists = ["--threads", 1, "--threads", 2, "--inputs", "few.npy", "--shape", "64X256"]
    result = run_etprof("profile", SIMILARITY, *lists, "--runs", 4, "--runtime", runtime)
    assert result.returncode == 0, result.stderr
    rows = re.findall(r"^(\S+) +(\d) .* (\d+\.\d\d) +4 .*B +(█+)$", result.stdout, re.MULTILINE)
    assert [row[:2] for row in rows] == [(i, t) for i in ("few.npy", "64X256") for t in "12"]
    for name, threads in re.findall(r"Best for (\S+): (\d) thread", result.stdout):
        assert (name, threads, "1.00") in [row[:3] for row in rows]
    assert result.stdout.count("Best for") == 2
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
        assert "█" not in page.inner_text("body")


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


def test_default_inputs_that_take_gigabytes_are_warned_of_before_they_are_made(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    small = run_etprof("profile", BIG, "--shape", "1x3x64x64", "--runs", 3, "--runtime", "native")
    assert "largest shapes" not in small.stderr
    assert re.search("Memory: .* after the load and .* at the peak", unwrapped(small.stdout))
    monkeypatch.setattr(np, "ones", interrupt)
    assert "float32[<=8,3,4096,4096], which take 3.00 GiB" in run_etprof("profile", BIG).stderr
