"""Groups of runs, and what a capture counted of the runs that it did not keep."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from etprof import read
from etprof._analysis.stats import percentile
from etprof._analysis.times.analyse import analyse
from etprof._analysis.times.counted import count_runs
from etprof._analysis.times.groups import split
from etprof._trace import histogram
from support.explaining import profile_of
from support.traces import delegate, kernel, op, run, trace_bytes


def groups_of(*runs):
    return {str(group.key): group for group in split(profile_of(trace_bytes(*runs)))}


def tokens(count, **facts):
    return run(op("mm", 100 * count), shapes=((1, count), (3, 224, 224), None), **facts)


def test_runs_group_by_tag_and_else_by_shapes():
    groups = groups_of(
        tokens(9, tag="prompt"), tokens(8, tag="prompt"), tokens(4), tokens(1),
        tokens(1, thermal_status="severe"), run(op("mm", 50), overflow=True), run(op("mm", 5)),
    )  # fmt: skip
    assert {name: group.profile.runs.number.tolist() for name, group in groups.items()} == {
        "prompt": [1, 2],
        "[1,4] [3,224,224] scalar": [3],
        "[1,1] [3,224,224] scalar": [4, 5],
        "other shapes": [6],
        "unknown inputs": [7],
    }


def test_many_shapes_group_by_the_size_of_the_inputs_that_vary():
    names = [name.split()[0] for name in groups_of(*map(tokens, range(1, 21)))]
    assert names == ["[1,9..16]", "[1,17..20]", "[1,5..8]", "[1,3..4]", "[1,2]", "[1,1]"]


def test_a_groups_profile_is_that_of_a_trace_of_its_runs_alone():
    def step(ns, tag):
        name = "Add (ND) #1" if tag == "a" else "Copy (NC) #1"
        return run(delegate(kernel(name, ns), unexplained=7), op("mul", ns, 3), tag=tag)

    runs = [step(1000 * n, "ab"[n % 3 == 0]) for n in range(1, 10)]
    for tag, group in groups_of(*runs).items():
        alone = profile_of(trace_bytes(*(each for each in runs if each.tag == tag)))

        def rows(profile):
            return {r.name: (r.time, r.self_ns, *profile.self_by_run(r)) for r in profile.rows}

        assert rows(group.profile) == rows(alone)


def test_runs_that_were_only_counted_have_a_group_and_their_method_a_profile():
    runs = [tokens(500), *[tokens(10, fate="counted")] * 9, tokens(10, fate="dropped", error=1)]
    kept, other = analyse(read(trace_bytes(*runs, tokens(1, method="other", fate="counted"))))
    assert (other.method.method, len(other.runs), count_runs(other.contexts).runs) == (
        "other",
        0,
        1,
    )
    _, fast = split(kept)
    counted = count_runs(fast.contexts)
    assert (len(fast.profile.runs), counted.runs, counted.failed, counted.dropped) == (0, 10, 1, 1)
    assert counted.steady.p50 == pytest.approx(1000, rel=histogram.ERROR)


@given(st.dictionaries(st.integers(0, 10**9), st.integers(1, 5), min_size=1), st.integers(0, 100))
def test_a_percentile_with_counts_is_that_of_the_repeated_values(counted, percent):
    values, counts = map(np.array, zip(*sorted(counted.items()), strict=True))
    expected = np.percentile(np.repeat(values, counts), percent)
    assert percentile(values, percent, counts) == pytest.approx(expected)
