"""The intervals and the stopping rule, on made-up processes whose truth is known."""

import itertools

import numpy as np
import pytest

from etprof._analysis.verdicts import intervals
from etprof._analysis.verdicts.intervals import Change
from etprof._analysis.verdicts.judge_slices import judge_slices
from etprof._analysis.verdicts.significance import CHECKS, RISK, RISK_PER_CHECK, Rules
from etprof._analysis.verdicts.slices import Slice, Summaries


def percent(logarithm):
    return pytest.approx(100 * np.expm1(logarithm))


def test_paired_interval_follows_the_signed_rank_table():
    # For 10 pairs at 5%, tables give the critical value 8: the 9th mean from each end.
    ratios = np.random.default_rng(0).normal(0.1, 0.05, 10)
    means = sorted((a + b) / 2 for a, b in itertools.combinations_with_replacement(ratios, 2))
    change = intervals.paired_change([1.0] * 10, np.exp(ratios), 0.05)
    assert (change.low, change.high) == (percent(means[8]), percent(means[-9]))
    assert change.percent == percent(means[27])


@pytest.mark.parametrize(("sizes", "critical"), [((4, 4), 0), ((8, 12), 22), ((20, 20), 127)])
def test_independent_interval_follows_the_rank_sum_table(sizes, critical):
    random = np.random.default_rng(1)
    before, after = (random.lognormal(0, 0.1, size) for size in sizes)
    ratios = sorted(np.log(new / old) for old in before for new in after)
    change = intervals.independent_change(before, after, 0.05)
    assert (change.low, change.high) == (percent(ratios[critical]), percent(ratios[-1 - critical]))


def test_many_samples_keep_their_coverage():
    random = np.random.default_rng(2)
    changes = [
        intervals.independent_change(*random.lognormal(0, 0.3, (2, 60)), 0.05) for _ in range(400)
    ]
    assert 0.02 <= np.mean([not change.low <= 0 <= change.high for change in changes]) <= 0.075


def test_the_floor_widens_to_what_the_samples_show():
    change = intervals.floor_change([100], [150], 25)
    assert (change.percent, change.low, change.high) == pytest.approx((50, 20, 87.5))
    assert intervals.floor_change([100, 200], [200, 200], 25).low == 0


def test_the_first_check_can_reach_its_share_of_the_risk():
    assert intervals.least_paired_risk(CHECKS[0]) <= RISK_PER_CHECK


def in_turns(before, after, rules):
    ones = np.ones(len(before), int)
    sides = [
        Summaries(ones.cumsum(), 0 * ones, ones, 0 * ones, {"p50_ns": s}) for s in (before, after)
    ]
    return judge_slices([Slice()], *sides, rules, paired=True)


def trial(random, spread, slowdown):
    """Processes on a machine that drifts, where one in ten is 30% slower."""
    count = CHECKS[-1]
    drift = np.cumsum(random.normal(0, 0.02, count))
    noise = random.normal(0, spread, (2, count)) + 0.26 * (random.random((2, count)) < 0.1)
    before, after = np.exp(drift + noise)
    after *= 1 + slowdown
    for pairs in CHECKS:
        judgement = in_turns(before[:pairs], after[:pairs], Rules())
        if judgement.is_settled:
            break
    return judgement.verdict, pairs


@pytest.mark.parametrize("spread", [0.01, 0.3])
def test_repeated_checks_keep_the_false_alarm_rate(spread):
    random = np.random.default_rng(3)
    verdicts = [trial(random, spread, 0)[0] for _ in range(400)]
    assert np.mean([verdict in ("slower", "faster") for verdict in verdicts]) <= RISK


def test_ten_percent_is_found_and_found_early():
    random = np.random.default_rng(4)
    verdicts, pairs = zip(*(trial(random, 0.03, 0.1) for _ in range(200)), strict=True)
    assert verdicts.count("slower") >= 190
    assert np.median(pairs) <= 30


@pytest.mark.parametrize(
    ("change", "verdict", "fails"),
    [
        (Change(20, 12, 30), "slower", True),
        (Change(12, 4, 20), "slower", True),
        (Change(8, 4, 12), "slower", False),
        (Change(27, -6, 71), "unclear", False),
        (Change(-20, -30, -10), "faster", False),
        (Change(1, 0.5, 1.5), "same", False),
    ],
)
def test_verdicts_and_the_gate(change, verdict, fails):
    rules = Rules(fail_above=10)
    assert (rules.verdict(change), rules.fails(change)) == (verdict, fails)


def test_a_tight_gate_makes_small_changes_count():
    change = Change(2, 1.5, 2.5)
    assert Rules().verdict(change) == "same"
    assert Rules(fail_above=1).verdict(change) == "slower"


def test_a_gate_waits_until_its_limit_is_outside_the_interval():
    before, after = np.full(9, 100.0), np.linspace(105, 115, 9)
    assert in_turns(before, after, Rules()).is_settled
    assert not in_turns(before, after, Rules(fail_above=10)).is_settled
    assert in_turns(before, after, Rules(fail_above=20)).is_settled


def test_a_narrow_interval_across_the_limit_has_not_shown_it():
    assert Rules(fail_above=10).cannot_tell(Change(9.5, 9, 10.5))
