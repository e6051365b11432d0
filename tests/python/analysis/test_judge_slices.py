"""The rule for a verdict, on made-up fleets whose truth is known."""

import numpy as np
import pytest

from etprof._analysis.verdicts import intervals
from etprof._analysis.verdicts.judge_slices import judge_slices, overall_change
from etprof._analysis.verdicts.judgement import FAILURES
from etprof._analysis.verdicts.significance import Rules
from etprof._analysis.verdicts.slices import Slice, Summaries, prompt_range, size_ranges

GATE = Rules(fail_above=10, fail_unclear=True)
SIZES = ("[1,32]", "[1,128]", "[1,512]")
SLICES = [Slice("forward", "", size, f"phone {phone}") for phone in range(12) for size in SIZES]
#: Phone 5 has 5% of the runs. A third of phone 3's runs are 3% of all.
SHARES = np.array([28, 18, 13, 9, 7, 5, 5, 4, 4, 3, 2, 2]) / 100


def release(random, *, slow=None, failing=None, one_size=False, spread=0.1, hot=0.0):
    """600 processes of 40 runs, with a mix of phones and sizes of its own."""
    shares = SHARES * np.where(np.isin(np.arange(12), (3, 5)), 1, random.lognormal(0, 0.3, 12))
    phone = random.choice(12, 600, p=shares / shares.sum())
    mix = random.dirichlet([30] * 3)
    runs = 40 * random.multinomial(1, mix, 600) if one_size else random.multinomial(40, mix, 600)
    process, size = np.nonzero(runs)
    runs, index = runs[process, size], 3 * phone[process] + size
    speed = random.lognormal(0, spread, 600) * np.where(random.random(600) < hot, 2, 1)
    usual = (
        1e6 * 4.0**size * (1 + phone[process]) * speed[process] * np.where(index == slow, 1.3, 1)
    )
    figures = {
        "p50_ns": usual * random.lognormal(0, 0.06 / np.sqrt(runs)),
        "p90_ns": 1.1 * usual * random.lognormal(0, 0.1 / np.sqrt(runs)),
    }
    failed = random.binomial(runs, np.where(phone[process] == failing, 0.05, 0.002))
    return Summaries(process, index, runs, failed, figures)


def fleets(count, planted=None, **both):
    random = np.random.default_rng(0)
    for _ in range(count):
        before, after = release(random, **both), release(random, **both, **planted or {})
        yield judge_slices(SLICES, before, after, GATE)


def side(*rows, size=None):
    """Each row is a process, a slice and a time, and then its runs and failures if it has any."""
    process, index, time, runs, failed = np.array([(*row, 40, 0)[:5] for row in rows]).T
    return Summaries(process.astype(int), index.astype(int), runs, failed, {"p50_ns": time}, size)


@pytest.mark.parametrize("options", [{}, {"one_size": True}, {"hot": 0.1}])
def test_an_unchanged_release_passes(options):
    assert sum(each.fails for each in fleets(40, **options)) <= 2


@pytest.mark.parametrize("one_size", [False, True])
def test_a_small_slow_slice_is_named_first(one_size):
    found = fleets(20, {"slow": 11}, one_size=one_size)
    assert sum(each.fails and each.worse[0].slice == SLICES[11] for each in found) >= 19


@pytest.mark.parametrize("one_size", [False, True])
def test_failures_on_one_kind_of_phone_are_named_first(one_size):
    firsts = [each.worse[0] for each in fleets(20, {"failing": 5}, one_size=one_size) if each.worse]
    assert sum((first.figure, first.slice.phone) == (FAILURES, "phone 5") for first in firsts) >= 19


def test_one_busy_process_cannot_outvote_the_rest():
    usual = [(process, 0, 100 + process % 5) for process in range(20)]
    judged = judge_slices([Slice()], side(*usual), side(*usual, (99, 0, 150, 6000, 0)), GATE)
    assert (judged.fails, judged.verdict) == (False, "same")


def test_cheaper_phones_are_a_change_of_mix_and_no_slowdown():
    def phones(fast, slow):
        return side(
            *((p, p >= fast, (100 + p % 3) * (3 if p >= fast else 1)) for p in range(fast + slow))
        )

    slices = [Slice(phone="fast"), Slice(phone="cheap")]
    judged = judge_slices(slices, phones(30, 10), phones(10, 30), GATE)
    assert (judged.fails, judged.verdict) == (False, "same")
    assert overall_change(slices, phones(30, 10), phones(10, 30)).high < 2
    assert {(each.name, each.before, each.after) for each in judged.mix} == {
        ("fast", 0.75, 0.25),
        ("cheap", 0.25, 0.75),
    }


def test_a_slowdown_spread_over_thin_slices_is_found_in_their_group():
    """Sixty kinds of phone have one process each. Long inputs, a tenth of the runs, got slower."""
    random = np.random.default_rng(1)
    slices = [
        Slice(sizes=size, phone=str(phone)) for phone in range(60) for size in ("short", "long")
    ]

    def one(factor):
        speeds = random.lognormal(0, 0.1, 60)
        rows = [(p, 2 * p, speed, 36, 0) for p, speed in enumerate(speeds)]
        return side(*rows, *((p, 2 * p + 1, factor * s, 4, 0) for p, s in enumerate(speeds)))

    judged = judge_slices(slices, one(1), one(1.4), GATE)
    assert [each.slice for each in judged.worse] == [Slice("", "", "long", None)]
    assert len(judged.thin) == 120


def test_the_whole_keeps_its_coverage_when_every_slice_is_thin():
    random = np.random.default_rng(2)
    slices = [Slice(phone=str(phone)) for phone in range(30)]

    def one():
        return side(*((p, random.integers(30), random.lognormal(0, 0.2)) for p in range(50)))

    wholes = [judge_slices(slices, one(), one(), Rules()).overall[0].change for _ in range(150)]
    assert np.mean([not each.low <= 0 <= each.high for each in wholes]) <= 0.05


def test_a_thin_slice_fails_nothing_unless_the_whole_is_unclear():
    slices = [Slice(phone="common"), Slice(phone="rare")]
    common = [(process, 0, 100 + process % 5) for process in range(40)]
    judged = judge_slices(slices, side(*common, (50, 1, 100)), side(*common, (50, 1, 160)), GATE)
    assert (judged.fails, judged.thin) == (False, [slices[1]])
    judged = judge_slices(
        slices, side(common[0], (50, 1, 100)), side(common[0], (50, 1, 120)), GATE
    )
    assert (judged.is_worse, judged.cannot_tell, judged.fails) == (False, True, True)


def test_runs_with_no_counterpart_are_told_and_can_leave_a_gate_unclear():
    slices = [Slice(phone="old"), Slice(phone="new")]
    old = [(process, 0, 100 + process % 3) for process in range(10)]
    new = [(process, 1, 900) for process in range(10, 40)]
    judged = judge_slices(slices, side(*old), side(*old, *new), GATE)
    assert judged.unmatched_shares == (0, 0.75)
    assert (judged.cannot_tell, judged.verdict) == (True, "unclear")
    assert judge_slices(slices, side(*old), side(*new), GATE).cannot_tell


def test_failures_on_a_new_size_cannot_pass_for_want_of_a_counterpart():
    slices = [Slice(sizes="old"), Slice(sizes="new")]
    usual = [(process, 0, 100 + process % 3) for process in range(10)]

    def judged(failed):
        new = [(process, 1, 900, 10, failed) for process in range(10)]
        return judge_slices(slices, side(*usual), side(*usual, *new), GATE)

    assert (judged(0).fails, judged(9).fails, judged(9).verdict) == (False, True, "unclear")


def test_a_side_that_fails_is_worse_however_fast_it_is():
    judged = judge_slices([Slice()], side((0, 0, 100, 100, 0)), side((0, 0, 10, 100, 90)), GATE)
    assert (judged.fails, judged.verdict, judged.worse[0].figure) == (True, "slower", FAILURES)


def test_one_process_that_always_fails_is_no_proof():
    usual = [(process, 0, 100 + process % 5) for process in range(200)]
    judged = judge_slices([Slice()], side(*usual), side(*usual, (999, 0, np.nan, 9000, 9000)), GATE)
    assert not judged.fails


def test_a_shift_to_the_long_end_of_a_range_is_no_slowdown():
    random = np.random.default_rng(3)

    def one(low, high, factor=1.0):
        size = random.uniform(low, high, 100)
        times = factor * size * random.lognormal(0, 0.03, 100)
        return side(*((p, 0, time) for p, time in enumerate(times)), size=size)

    slices = [Slice(sizes="[1,257..512]")]
    assert not judge_slices(slices, one(257, 400), one(370, 512), GATE).fails
    assert judge_slices(slices, one(370, 512), one(257, 400, 1.3), GATE).is_worse


def test_a_lower_rate_is_worse():
    def rates(rate):
        ones = np.ones(12, int)
        figures = {"decode_tokens_per_s": rate + np.arange(12) / 100}
        return Summaries(np.arange(12), 0 * ones, ones, 0 * ones, figures)

    [worse] = judge_slices([Slice()], rates(30), rates(20), GATE).worse
    assert worse.change.percent == pytest.approx(50, abs=1)
    assert (worse.before.value, worse.after.value) == pytest.approx((30, 20), abs=0.1)


def test_in_turns_every_slice_must_be_shown_within_the_limit():
    slices = [Slice(sizes="steady"), Slice(sizes="noisy")]
    drift = np.random.default_rng(4).lognormal(0, 0.3, 16)
    before = side(*((p, s, drift[p]) for p in range(16) for s in (0, 1)))

    def after(noise):
        return side(
            *((p, s, drift[p] * noise ** (s * (-1) ** p)) for p in range(16) for s in (0, 1))
        )

    assert not judge_slices(slices, before, after(1.01), GATE, paired=True).fails
    judged = judge_slices(slices, before, after(1.15), GATE, paired=True)
    assert [each.slice for each in judged.having("unclear")] == [slices[1]]


def test_many_sizes_become_ranges():
    ranges = size_ranges(((1, length), (64, 64)) for length in range(8, 513))
    assert len({each.name for each in ranges.values()}) == 7
    assert ranges[(1, 300), (64, 64)] == ("[1,257..512] [64,64]", 300)
    assert prompt_range(128) == prompt_range(65) == "prompts of 65..128 tokens"


@pytest.mark.parametrize(
    ("risk", "freedom", "table"), [(0.05, 3, 3.182), (0.01, 10, 3.169), (0.001, 30, 3.646)]
)
def test_students_quantile_follows_the_table(risk, freedom, table):
    assert intervals.student_quantile(risk, np.array(freedom)) == pytest.approx(table, rel=0.02)
