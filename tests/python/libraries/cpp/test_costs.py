"""The targets of docs/performance.md that need no clock, and the benchmark that prints them."""

import json
from xml.etree import ElementTree

import pytest

from etprof_dev.bench import counts, sizes
from etprof_dev.bench.figures import Figure, Settings, interleave
from etprof_dev.bench.results import print_table
from support.tools import assert_refused, etprof, need_program


def assert_hold(figures, count):
    figures = list(figures)
    assert [figure for figure in figures if not figure.holds] == []
    assert len(figures) == count
    return {figure.key: figure for figure in figures}


def test_off_adds_a_few_instructions_a_run_and_nothing_else():
    need_program("valgrind")
    found = assert_hold(counts.measure(Settings()), 6)
    # The counting sees what it looks for: the switch, and what a recorded run of 801 events takes.
    assert found["off.never"].value > 0
    allocations, locks = (
        found[key].details["recorded_per_run"] - found[key].details["off_per_run"]
        for key in ("off.allocations", "off.locks")
    )
    assert locks == 1
    # Besides one for each run, the histogram of 100 times can double its room seven times.
    assert 100 <= round(100 * allocations) <= 107


@pytest.fixture(scope="module")
def measured_sizes():
    return {figure.key: figure for figure in sizes.measure(Settings())}


def test_traces_and_libraries_are_small(measured_sizes):
    assert_hold([figure for key, figure in measured_sizes.items() if key != "size.jar"], 4)


@pytest.mark.xfail(strict=True, reason="a known miss, which docs/performance.md reports")
def test_the_desktop_jar_is_small(measured_sizes):
    assert measured_sizes["size.jar"].holds


def test_bench_prints_the_table_and_writes_json_and_a_chart(tmp_path):
    options = ["--only=on", "--only=threads", "-o", "b.json", "--chart", "c.svg"]
    result = etprof("bench", "--quick", *options, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    rows = json.loads((tmp_path / "b.json").read_bytes())["rows"]
    assert all(row["what"] in result.stdout for row in rows)
    unmeasured = [row["key"] for row in rows if row["value"] is None]
    assert unmeasured == ["on.resnet18_xnnpack", "on.minilm_xnnpack"]
    assert len(ElementTree.parse(tmp_path / "c.svg").findall("{*}rect")) == 8


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--only", "of"], ["--only of", "threads"]),
        (["--only", "off", "--chart", "c.svg"], ["--chart", "--only on"]),
        (["--real-models", "absent"], ["absent", "resnet18_xnnpack.pte"]),
        (["--torch-python", "absent"], ["--torch-python absent"]),
    ],
)
def test_bench_refuses_before_it_measures(options, words, tmp_path):
    assert_refused(etprof("bench", *options, cwd=tmp_path), *words)


def test_a_missed_target_is_marked(capsys):
    print_table([Figure("a", "slow", "", 1.02, at_most=1.01), Figure("b", "ok", "", 9, at_least=9)])
    rows = [line.split() for line in capsys.readouterr().out.splitlines() if "×" in line]
    assert [(row[0], row[-1]) for row in rows] == [("slow", "MISSED"), ("ok", "holds")]


def test_each_subject_goes_first_in_turn():
    clock = iter(range(4))
    assert interleave({"a": clock.__next__, "b": clock.__next__}, 2) == {"a": [0, 3], "b": [1, 2]}
