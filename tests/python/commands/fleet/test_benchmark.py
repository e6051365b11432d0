"""The benchmarks at a small size. Their own checks of `fleet`'s answers raise errors."""

import pytest

from etprof_dev.bench import fleets, simulated_fleets
from etprof_dev.bench.figures import Settings
from etprof_dev.bench.simulated_fleets import Planted, judge_simulated, names_it


def test_export_and_fleet_are_measured():
    rows = {row.key: row for row in fleets.measure(Settings(quick=True))}
    assert {key: row.at_most for key, row in rows.items()} == {
        "export.time": 8,
        "export.memory": 1.2,
        "fleet.time": 11,
        "verdict.time": 1.5,
        "fleet.memory": 1000,
        "verdict.memory": 1000,
    }
    # Each ratio lies between those of its own rounds, and has the right subject on top.
    for key, over, under in ("export.time", "export", "unzip"), ("fleet.time", "huge", "large"):
        row = rows[key]
        medians = row.details[f"{over}_seconds"] / row.details[f"{under}_seconds"]
        low, high = row.spread
        assert row.value == pytest.approx(medians, abs=(high - low) + 1e-9)
    assert rows["export.time"].value > 1
    assert all(30 < rows[key].value < 1000 for key in ("fleet.memory", "verdict.memory"))


def test_simulated_releases_get_the_right_verdicts():
    rows = {row.key: row for row in simulated_fleets.measure(Settings(quick=True))}
    assert {key: (row.value, row.holds) for key, row in rows.items()} == {
        "release.nothing": (0, True),
        "release.slow_slice": (100, True),
        "release.failures": (100, True),
    }


def test_a_verdict_that_names_something_else_does_not_count():
    release = judge_simulated(Planted.FAILURES, 2)
    assert (release.after.processes, release.after.runs) == (600, 24_000)
    assert {each.part for each in release.judgement.mix} == {"phone", "sizes"}
    assert names_it(release, Planted.FAILURES)
    assert not names_it(release, Planted.SLOW_SLICE)
