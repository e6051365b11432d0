"""Verdicts and bounds on outputs that one SQNR over the whole would misjudge."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from etprof import EtprofError
from etprof._analysis.accuracy.agreement import accuracy, sqnr_db
from etprof._analysis.accuracy.metric import read_metric
from etprof._analysis.accuracy.noise import why_not_real
from etprof._analysis.accuracy.scores import Answers, ScoreSums, compare_scores
from etprof._analysis.accuracy.thresholds import Thresholds
from etprof._analysis.accuracy.wording import details, headline
from etprof._document.accuracy import as_json

ALL_BOUNDS = [
    Thresholds(min_sqnr=10),
    Thresholds(min_cosine=0.5),
    Thresholds(max_error=1e9),
    Thresholds(min_top1=1),
    Thresholds(max_kl=10),
]


@pytest.fixture
def random():
    return np.random.default_rng(0)


def by_sample(references, actuals, metric=None):
    pairs = enumerate(zip(references, actuals, strict=True))
    return accuracy(((f"{n}.npz", [wanted], [got]) for n, (wanted, got) in pairs), metric)


def noisy(random, values, size):
    return values + size * random.normal(size=values.shape)


@pytest.mark.parametrize(
    ("scores", "axis", "named"),
    [
        ([4, 5, 6, 7, 8, 9], 1, "channels 4 to 9 of axis 1"),
        ([4], 2, "channel 4 of axis 2"),
        ([2, 5, 8], 1, "channels 2, 5, 8 of axis 1"),
    ],
)
def test_scores_beside_boxes_are_judged_by_their_own_scale(random, scores, axis, named):
    wanted = 600 * random.random((1, 10, 200))
    wanted[:, scores] = random.random((1, len(scores), 200))
    wanted = np.moveaxis(wanted, 1, axis)
    got = noisy(random, wanted, 0.5)
    assert sqnr_db(wanted, got) > 50
    found = by_sample([wanted], [got])
    assert (found.verdict, found.worst.part) == ("disagree", named)
    assert found.sqnr_db == pytest.approx(20 * np.log10(3**-0.5 / 0.5), abs=1)
    assert named in Thresholds(min_sqnr=40).misses(found)[0]
    assert "no output holds scores" in Thresholds(min_top1=1).misses(found)[-1]


def test_scales_that_fall_step_by_step_hide_nothing(random):
    wanted = random.normal(size=(50, 12)) * np.logspace(3, -1, 12)
    assert by_sample([wanted], [noisy(random, wanted, 0.1)]).verdict == "disagree"


def test_one_box_a_sample_has_parts_once_there_are_samples_enough(random):
    wanted = random.normal(size=(20, 1, 5)) * [90, 90, 90, 90, 0.1]
    found = by_sample(wanted, noisy(random, wanted, 0.1))
    assert (found.verdict, found.worst.part, found.answers) == (
        "disagree",
        "channel 4 of axis 1",
        {},
    )


@pytest.mark.parametrize("kind", ["dead channels", "sparse channels", "mask"])
def test_small_channels_of_one_scale_raise_no_alarm(random, kind):
    if kind == "mask":
        wanted = np.full((1, 1, 32, 32), 1e-4)
        wanted[..., 10:20, 10:20] = 0.99
        got = noisy(random, wanted, 0.001)
    elif kind == "dead channels":
        wanted = random.normal(size=(40, 64)) * np.append(np.ones(61), [1e-30, 1e-9, 0])
        got = wanted * noisy(random, np.ones_like(wanted), 0.01) + 1e-8
    else:
        before_relu = random.normal(size=(2000, 64)) - np.linspace(0, 4, 64)
        wanted, got = before_relu.clip(0), noisy(random, before_relu, 0.01).clip(0)
    assert by_sample([wanted], [got]).sqnr_db > 25


def test_a_sample_near_zero_raises_no_alarm_and_a_huge_one_hides_nothing(random):
    wanted = random.normal(size=(10, 1, 1, 1, 5000))
    wanted[3] *= 1e-3
    assert by_sample(wanted, noisy(random, wanted, 0.01)).sqnr_db == pytest.approx(39.5, abs=0.3)
    wanted[3] *= 1e9
    assert by_sample(wanted, noisy(random, wanted, 1)).verdict == "disagree"
    assert by_sample(wanted, 1.01 * wanted).sqnr_db == pytest.approx(40)


NAN = np.full((2, 3), np.nan)


@pytest.mark.parametrize(
    "outputs", [[NAN], [None], [], [np.ones((0, 3))], [np.full(3, -np.inf)], [np.ones(3), NAN]]
)
def test_what_was_not_compared_has_no_verdict_and_passes_no_gate(outputs):
    found = accuracy([("a", outputs, outputs)])
    assert (found.verdict, as_json(found)["sqnr_db"]) == (None, None)
    assert headline(found).startswith("No verdict")
    for bound in [*ALL_BOUNDS, Thresholds()]:
        assert "compared" in bound.failures(found)[0]


def test_a_sample_that_was_not_compared_is_accounted_for():
    outputs = [np.ones((2, 3)), NAN, np.ones((2, 3))]
    found = by_sample(outputs, outputs)
    assert headline(found) == "The outputs are identical on 2 samples."
    assert "In 1 run of 3, such as 1.npz, output 0 holds only NaN" in details(found)[0]


def test_a_classifier_whose_answers_stay_agrees_though_one_text_is_near_zero(random):
    wanted = random.choice([-4.0, 4.0], (200, 1, 1)) * [1, -1]
    wanted[7] = [[0.05, -0.05]]
    got = noisy(random, wanted, 0.05)
    got[7] = [[0.16, -0.16]]
    assert sqnr_db(wanted[7], got[7]) < 0
    found = by_sample(wanted, got)
    assert headline(found).startswith("The outputs agree: 0 of 200 answers changed")
    assert "between 98.1% and 100.0%" in details(found)[0]
    assert Thresholds(min_sqnr=25, min_top1=100, max_kl=0.001).misses(found) == []
    assert found.worst_samples()[0] == "7.npz"


def test_a_classifier_whose_answers_change_disagrees_whatever_its_sqnr(random):
    wanted = 2 * random.normal(size=(60, 1, 1000)) - 7
    found = by_sample(wanted, noisy(random, wanted, 0.5))
    assert found.sqnr_db > 20
    assert (found.verdict, found.answers[0].changed > 10) == ("disagree", True)
    assert "top-1 for" in Thresholds(min_top1=95).misses(found)[0]
    assert "KL divergence of 0.1" in Thresholds(max_kl=0.01).misses(found)[0]


@pytest.mark.parametrize("kind", ["unit length", "one outlier", "after a ReLU", "hidden states"])
def test_an_embedding_is_not_judged_as_answers(random, kind):
    wanted = random.normal(size=(20, 1, 256))
    if kind == "unit length":
        wanted /= 16
    elif kind == "one outlier":
        wanted[..., 5] = 9
    elif kind == "after a ReLU":
        wanted = 3 * wanted.clip(0)
    else:
        wanted = 3 * wanted.reshape(2, 1, 10, 256)
    found = by_sample(wanted, noisy(random, wanted, 0.3 * wanted.std()))
    assert (found.answers, found.verdict) == ({}, "disagree")


@pytest.mark.parametrize("samples", [1, 20])
@pytest.mark.parametrize("mask", [-1e4, -3e38])
def test_a_mask_of_huge_numbers_hides_no_error_and_no_scores(random, samples, mask):
    wanted = 4 * random.normal(size=(samples, 1, 200))
    got = noisy(random, wanted, 4)
    for side in wanted, got:
        side[..., 100:] += mask
    found = by_sample(wanted, got)
    assert (found.sqnr_db < 2, found.verdict, list(found.answers)) == (True, "disagree", [0])


def test_kl_is_the_same_for_logits_probabilities_and_their_logarithms():
    wanted, got = np.array([[0.7, 0.2, 0.1]]), np.array([[0.5, 0.3, 0.2]])
    exact = 0.7 * np.log(0.7 / 0.5) + 0.2 * np.log(0.2 / 0.3) + 0.1 * np.log(0.1 / 0.2)
    for form in (np.copy, np.log, lambda values: np.log(values) + 1):
        assert by_sample([form(wanted)], [form(got)]).answers[0].kl == pytest.approx(exact)


def test_sums_add_up_and_survive_masks_and_nan(random):
    wanted = random.normal(size=(6, 9))
    got = noisy(random, wanted, 0.5)
    wanted[:, 0] = got[:, 0] = -np.inf
    whole = compare_scores(wanted, got)
    parts = compare_scores(wanted[:2], got[:2]) + compare_scores(wanted[2:], got[2:])
    assert (whole.changed, whole.kl) == pytest.approx((parts.changed, parts.kl))
    assert whole.kl == pytest.approx(compare_scores(wanted[:, 1:], got[:, 1:]).kl)
    broken = compare_scores(wanted, got * np.nan)
    assert (broken.count, broken.changed, broken.kl > 100) == (6, 6, True)


@pytest.mark.parametrize("rows", [1, 20])
def test_intervals_hold_the_truth_also_when_the_rows_of_a_sample_are_alike(random, rows):
    held = np.zeros(2)
    for _ in range(200):
        changed, kl = random.random(60) < 0.2, random.exponential(0.05, 60)
        sums = [
            ScoreSums(rows, rows * int(c), 0, rows * k, rows * k * k)
            for c, k in zip(changed, kl, strict=True)
        ]
        answers = Answers.of(sums)
        (low, high), (least, most) = answers.top1_interval, answers.kl_interval
        held += low <= 0.8 <= high, least <= 0.05 <= most
    assert ((held >= 180) & (held < 200)).all()


def test_an_output_that_no_bound_covers_must_still_be_close(random):
    logits, cache = 3 * random.normal(size=(4, 10)), random.normal(size=(4, 10))
    found = accuracy([("a", [cache, logits], [0.5 * cache, logits])], written=[1])
    [miss] = Thresholds(min_top1=99).misses(found)
    assert miss.startswith("written input 1 has an SQNR of 6.0 dB")


def test_class_ids_are_answers_too():
    found = by_sample([np.arange(10)], [np.arange(10).clip(1)])
    assert Thresholds(min_top1=90).misses(found) == []
    assert "1 of 10 changed" in Thresholds(min_top1=91).misses(found)[0]


def test_the_margin_tells_how_much_more_noise_a_bound_allows(random):
    wanted = 3 * random.normal(size=(1, 400, 10))
    error = random.normal(size=wanted.shape)
    for bound in Thresholds(min_sqnr=30), Thresholds(max_kl=0.01), Thresholds(max_error=0.5):
        margin_db = bound.margin_db(by_sample(wanted, wanted + 0.05 * error))
        for extra_db, passes in (-0.5, True), (0.5, False):
            size = 0.05 * 10 ** ((margin_db + extra_db) / 20)
            assert passes == (not bound.misses(by_sample(wanted, wanted + size * error)))


RECALL = """
import numpy as np
print("loaded")
def recall(outputs, references, names):
    assert len(names) == len(outputs)
    found, wanted = (np.array([run[0] for run in side]) > 0.5 for side in (outputs, references))
    outputs[0][0][:] = 0
    return (found & wanted).sum() / wanted.sum()
def broken(outputs, references, names):
    return outputs[99999]
def wordy(outputs, references, names):
    return {"recall": 1}
def undefined(outputs, references, names):
    return float("nan")
"""


def test_a_users_metric_is_bounded_and_has_an_interval(random, tmp_path, capsys):
    (tmp_path / "score.py").write_text(RECALL)
    metric = read_metric("score.py:recall", tmp_path)
    wanted = random.random((40, 50))
    found = by_sample(wanted, wanted - 0.1, metric)
    recall = (wanted > 0.6).sum() / (wanted > 0.5).sum()
    assert (found.metric.value, found.metric.reference) == (recall, 1)
    low, high = found.metric.interval
    assert high - low == pytest.approx(2 * 1.96 * (0.8 * 0.2 / 1000) ** 0.5, rel=0.35)
    assert Thresholds(metric=metric, min_metric=0.7).misses(found) == []
    bound = Thresholds(metric=metric, min_metric=0.9)
    assert bound.misses(found) == [f"the metric recall is {recall:.4g}, under 0.9"]
    assert capsys.readouterr().out == ""
    undefined = read_metric("score.py:undefined", tmp_path)
    assert "is nan" in bound.misses(by_sample(wanted, wanted, undefined))[0]


PSNR = """
import numpy as np
def psnr(outputs, references, names):
    with np.errstate(divide="ignore"):
        return -10 * np.log10(np.mean((np.array(outputs) - np.array(references)) ** 2))
"""


@pytest.mark.parametrize(("error", "is_kept"), [(0.1, False), (0.001, True), (0, True)])
def test_a_metric_that_is_infinite_for_the_reference_still_bounds(random, tmp_path, error, is_kept):
    (tmp_path / "score.py").write_text(PSNR)
    bound = Thresholds(metric=read_metric("score.py:psnr", tmp_path), min_metric=30)
    wanted = random.random((3, 50))
    found = by_sample(wanted, wanted + error, bound.metric)
    assert (not bound.misses(found), bound.margin_db(found) >= 0) == (is_kept, is_kept)


def test_an_id_that_differs_hides_no_later_run_of_another_shape():
    ids = np.arange(1000)
    found = by_sample([ids, ids], [np.maximum(ids, 1), ids[:10]])
    assert found.verdict == "disagree"
    assert "has shape [10], not [1000]" in Thresholds(min_top1=99).misses(found)[0]


def test_an_error_beside_a_reference_of_zeros_hides_no_later_nan():
    zeros = np.zeros(4)
    found = by_sample([zeros, zeros], [zeros + 1e-9, zeros * np.nan])
    assert "NaN or infinity on one side only" in Thresholds(max_error=1e-3).misses(found)[0]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("score.py", "names no metric"),
        ("other.py:recall", "does not exist"),
        ("score.py:missing", "has no function missing"),
        ("score.py:broken", "failed at line 10: IndexError"),
        ("score.py:wordy", "returned a dict"),
    ],
)
def test_a_faulty_metric_is_named(tmp_path, text, words):
    (tmp_path / "score.py").write_text(RECALL)
    with pytest.raises(EtprofError, match=words):
        as_json(by_sample([np.ones(3)], [np.ones(3)], read_metric(text, tmp_path)))


def test_made_up_samples_are_told_from_measured_ones(random):
    def why(*arrays):
        return why_not_real([dict(enumerate(arrays))] * 2)

    uniform = random.random((1, 3, 64, 64))
    normalised = (uniform - np.reshape([0.5, 0.4, 0.3], (3, 1, 1))) / 0.22
    for noise in uniform, normalised, (256 * uniform).astype(np.uint8), uniform.astype(np.float16):
        assert why(noise) == "input 0 is uniform noise in 2 of 2 samples"
    assert "input 1 is Gaussian noise" in why(np.ones(9000), random.normal(size=(32, 64)))
    assert "constant" in why(np.ones((3, 32, 32)))
    picture = uniform + np.roll(uniform, 1, -1)
    sound = np.sin(np.arange(8000) / 5) + random.normal(size=8000)
    for real in picture, sound, random.integers(0, 30000, 512), random.exponential(size=4000):
        assert why(real, np.ones(20000)) is None


def test_the_package_needs_numpy_alone():
    folder = Path(sys.modules["etprof._analysis.accuracy"].__file__).parent
    names = ", ".join(f"etprof._analysis.accuracy.{file.stem}" for file in folder.glob("[a-z]*.py"))
    code = (
        f"import sys, numpy; before = set(sys.modules); import {names}; "
        "new = {name.split('.')[0] for name in set(sys.modules) - before}; "
        "print(*new - sys.stdlib_module_names - {'numpy'})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["etprof"]
