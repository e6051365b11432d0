import re
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from etprof._base.units import duration, shares
from etprof._document.report.lists import short_layer
from support.paths import ROOT, TRACES
from support.sample_traces import LAYERS, LAYERS_FILES, MINILM, SOUND, hostile_trace
from support.traces import delegate, kernel, load, op, run, trace_bytes

GEMM = "Fully Connected (NC, F32) GEMM #1"


def ranked_lists(text):
    """Each list's title, and the cells of its rows."""
    return {
        block.partition("\n")[0]: [re.split(" {2,}", row.strip()) for row in rows]
        for block in text.split("\n\n")
        if (rows := re.findall(r"^ *[\d.]+%  .*", block, re.MULTILINE))
    }


def assert_sound(text):
    for line in text.split("\n"):
        assert line.isprintable()
        assert cell_len(line) <= 100
    for rows in ranked_lists(text).values():
        assert sum(Decimal(row[0].rstrip("%")) for row in rows) == 100


@pytest.mark.parametrize("trace", SOUND, ids=lambda path: path.name)
def test_every_list_fits_100_columns_and_adds_up_to_100_percent(rendered, trace):
    for options in ({}, {"top": 1, "details": True}, {"top": 0, "details": True}):
        assert_sound(rendered(trace, **options))


def test_the_default_fits_a_screen_and_says_how_to_see_more(rendered):
    text = rendered(MINILM)
    assert text.count("\n") <= 48
    assert list(ranked_lists(text)) == ["Operators by self time", "By operator type"]
    assert "--details" in text.splitlines()[-1]
    assert len(ranked_lists(rendered(MINILM, top=0))["Operators by self time"]) == 362


def test_layers_are_a_column_and_details_add_the_rest(rendered):
    brief, full = (rendered(LAYERS, **LAYERS_FILES, details=details) for details in (False, True))
    first = ranked_lists(brief)["Operators by self time"][0]
    assert first[-2:] == ["Convolution (NHWC, F32) IGEMM #1", "~wide"]
    assert re.search(r"~wide  model.py:\d+  float32\[1,64,64,16\] float32\[16,7,7,16\]", full)
    assert [title.partition(".")[0] for title in ranked_lists(full)] == [
        "Operators by self time",
        "By operator type",
        "By partition",
        "By layer",
        "By source line",
    ]
    assert_sound(brief)
    assert_sound(full)


def test_a_long_layer_name_keeps_its_inner_modules():
    assert (
        short_layer("~model.encoder.layer.11.intermediate.dense") == "~…layer.11.intermediate.dense"
    )
    assert short_layer("x" * 99) == "…" + "x" * 29


def test_a_large_matmul_outside_the_delegate_ranks_first_and_no_wrapper_counts_twice(rendered):
    steps = delegate(kernel(GEMM, 20_000), unexplained=5000), op("mm", 74_000, overhead=1000)
    text = rendered(trace_bytes(load(), *[run(*steps)] * 50))
    assert text.splitlines()[1:6] == [
        "The median recorded run takes 100 µs. The largest part is `mm`, with 74.0 µs (74%).",
        "The time inside delegates is 25.0 µs (25.0%), outside delegates 75.0 µs (75.0%).",
        "",
        "50 runs: 5.00 ms in total, 100 µs per run",
        "Load 1.00 ms; first run 100 µs; then median 100 µs, p90 100 µs, range 100 µs to 100 µs",
    ]
    assert [(row[0], row[-1]) for row in ranked_lists(text)["Operators by self time"]] == [
        ("74.0%", "mm.out"),
        ("20.0%", GEMM),
        ("5.0%", "DELEGATE_CALL (unexplained)"),
        ("1.0%", "(framework overhead)"),
    ]


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        (1, ["1 ns", "DELEGATE_CALL (unexplained)"]),
        (5, ["5 ns", "DELEGATE_CALL (unexplained), all 5"]),
    ],
)
def test_the_unexplained_time_keeps_its_row_however_small(rendered, calls, expected):
    steps = [op("add", 1000)] * 20 + [delegate(unexplained=1)] * calls
    *_, unexplained, rest = ranked_lists(rendered(trace_bytes(run(*steps))))[
        "Operators by self time"
    ]
    assert [unexplained[1], unexplained[-1]] == expected
    assert rest[1:] == ["10.0 µs", "10.0 µs", "(11 more)"]


def test_only_xnnpacks_zeros_mean_under_a_microsecond(rendered):
    text = rendered(trace_bytes(run(delegate(kernel(GEMM, 0), unexplained=9), op("add", 0))))
    times = {row[-1]: row[1] for row in ranked_lists(text)["Operators by self time"]}
    assert (times[GEMM], times["add.out"]) == ("<1 µs", "0 ns")


def test_a_backends_values_are_listed_apart_with_their_units(rendered):
    times, _, values = rendered(TRACES / "backends/qnn_like.etdump").partition("Backends' own")
    assert "8.00 ms in total" in times
    for value in ("1,048,576 bytes", "5,400,000 cycles", "3,100 µs"):
        assert value in values


@pytest.mark.parametrize(
    ("runs", "capture", "note"),
    [
        ([], {}, "No runs were captured"),
        ([run(overhead=5)], {"level": "runs"}, "Only whole runs"),
        ([run(op("add", 5), error=18)], {}, "1 run failed"),
        ([run(op("add", 5))], {"dropped_runs": 1200}, "dropped 1,200 runs"),
        ([run(op("add", 5))], {"sample_rate": 0.01}, "1 in 100 runs were sampled"),
        ([run(op("add", 5))], {"slower_than_ns": 2000}, "slower than 2.00 µs"),
        ([run(op("add", ns)) for ns in (10, 10, 10, 90)], {}, "mean 3.0 times the median"),
    ],
)
def test_what_could_mislead_gets_a_note(rendered, runs, capture, note):
    assert note in rendered(trace_bytes(*runs, **capture))
    assert "Note" not in rendered(trace_bytes(*[run(op("add", 5))] * 4))


def test_one_preempted_run_makes_no_operator_the_slowest(rendered):
    usual, preempted = (run(op("add", 1000 + extra), op("mul", 1100)) for extra in (0, 90_000))
    text = rendered(trace_bytes(*[usual] * 5, preempted, *[usual] * 4))
    assert "The largest part is `mul`, with 1.10 µs (52%)." in text
    rows = ranked_lists(text)["Operators by self time"]
    assert [[*row[1:3], row[-1]] for row in rows[:2]] == [
        ["1.10 µs", "1.10 µs", "mul.out"],
        ["1.00 µs", "10.0 µs", "add.out"],
    ]


def test_a_branch_counts_as_often_as_it_is_taken(rendered):
    runs = [run(op("add", 100), op(f"op{n}", 3000, instruction=1 + n)) for n in range(3)]
    rows = ranked_lists(rendered(trace_bytes(runs[0], *runs * 3)))["Operators by self time"]
    assert [row[1] for row in rows[:4]] == ["1.00 µs"] * 3 + ["100 ns"]


def test_a_monitors_trace_names_the_command_that_shows_its_operators(rendered, tmp_path):
    def text(**labels):
        return rendered(
            trace_bytes(run(overhead=5, model="my net.pte"), level="runs", labels=labels)
        )

    monitor = text(library_version="1")
    assert f"  etprof profile 'my net.pte' --like {tmp_path}/trace0.etdump\n" in monitor
    assert "operators level" not in monitor
    assert "operators level" in text(library_version="1", executorch_version="1.5")


def test_runs_that_died_or_were_lost_are_told(rendered):
    text = rendered(ROOT / "tests/formats/trace/v1-deaths.etdump")
    assert "1 run of lookup.pte forward died with the app's process (crash_native)." in text
    assert ("lost 4 recorded runs" in text, "No runs were captured" in text) == (True, False)


def test_hostile_names_cannot_steer_the_terminal(rendered):
    text = rendered(hostile_trace(), top=0, details=True)
    assert_sound(text)
    assert r"\x1b[2J\x1b]0;title\x07\x9b31m" in text
    assert "[bold red]markup[/]" in text


@given(st.lists(st.integers(0, 10**15), min_size=1).filter(any))
def test_rounded_shares_add_up_and_stay_within_a_tenth(parts):
    rounded = [Decimal(share.rstrip("%")) for share in shares(parts)]
    assert sum(rounded) == 100
    for part, share in zip(parts, rounded, strict=True):
        assert abs(share - Decimal(100 * part) / sum(parts)) <= Decimal("0.1")


def test_durations_keep_three_digits_at_the_edges_of_a_unit():
    assert [duration(ns) for ns in (999, 999.6, 9996, 99_960, 999_600, 4e12)] == [
        "999 ns",
        "1.00 µs",
        "10.0 µs",
        "100 µs",
        "1.00 ms",
        "4,000 s",
    ]
