"""How well each output agrees with its reference, in each run and over all samples."""

import math
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby

import numpy as np

from etprof._analysis.accuracy.classes import look_like_logits
from etprof._analysis.accuracy.differences import Difference, difference
from etprof._analysis.accuracy.metric import Metric, MetricScore, Run
from etprof._analysis.accuracy.scales import MAX_SQNR_DB as MAX_SQNR_DB
from etprof._analysis.accuracy.scales import Part, parts_of, scaled_sqnrs_db
from etprof._analysis.accuracy.scores import Answers, ScoreSums, Verdict
from etprof._analysis.accuracy.scores import Array as Array

#: The outputs of one run. None stands for an output that holds no numbers.
OutputArrays = list[Array | None]

#: Above this the difference is rounding.
AGREE_DB = 60.0
#: Below this SQNR, the error is over a tenth of the signal. A good int8 model scores higher.
CLOSE_DB = 20.0
#: Ids, such as classes or tokens, are close while at most this share of them differs.
CLOSE_IDS = 0.01
#: An output may be mistaken for logits, so below this SQNR it disagrees even if its classes match.
_UNLIKE_DB = 6.0

_BEST_FIRST: tuple[Verdict | None, ...] = ("identical", "agree", "close", None, "disagree")


@dataclass(frozen=True)
class Agreement:
    """One output against its reference. A figure is None where it has no meaning."""

    output: int
    sample: str
    #: Why the two cannot be set side by side, such as different shapes.
    mismatch: str | None = None
    elements: int = 0
    differing: int = 0  #: elements that are not exactly equal
    #: Signal to noise. None for ids and flags, where a near miss is as wrong as a far one.
    sqnr_db: float | None = None
    cosine: float | None = None
    max_error: float | None = None  #: None too if only one side has a NaN or an infinity
    #: If it can be scores: the share of rows whose best class, or best 5, hold the reference's.
    top1: float | None = None
    top5: float | None = None
    kl: float | None = None
    run: int | None = None  #: within a sequence, from 1
    part: str | None = None  #: the channels that `sqnr_db` is of, if the output has parts
    not_compared: int = 0  #: elements that are NaN, or the same infinity, on both sides
    written_input: int | None = None  #: if this output is an input that the model wrote to

    @property
    def name(self) -> str:
        if self.written_input is None:
            return f"output {self.output}"
        return f"written input {self.written_input}"

    @property
    def is_compared(self) -> bool:
        return bool(self.mismatch) or self.sqnr_db is not None or self.elements > self.not_compared

    @property
    def holds_ids(self) -> bool:
        return self.is_compared and not self.mismatch and self.sqnr_db is None

    @property
    def score_db(self) -> float:
        """The SQNR. An output without one scores lowest if it differs, and else highest."""
        if self.sqnr_db is not None:
            return self.sqnr_db
        return -MAX_SQNR_DB if self.mismatch or self.differing else MAX_SQNR_DB


@dataclass(frozen=True)
class Accuracy:
    """Every output of every run."""

    each: tuple[Agreement, ...]
    #: By output, for all that have the shape of class scores.
    ranked: Mapping[int, Answers] = field(default_factory=dict)
    #: The outputs whose values look like class scores too.
    class_scores: frozenset[int] = frozenset()
    #: By output: the lowest SQNR of each of its parts.
    parts: Mapping[int, Mapping[str, float]] = field(default_factory=dict)
    metric: MetricScore | None = None
    #: What the reader should know about how the runs were made.
    notes: tuple[str, ...] = ()

    @property
    def answers(self) -> dict[int, Answers]:
        """By output, for those that are class scores."""
        return {output: self.ranked[output] for output in sorted(self.class_scores)}

    @property
    def worst(self) -> Agreement:
        return min(self.each, key=_worst_first)

    @property
    def sqnr_db(self) -> float:
        """The lowest of any part, output and run. What was not compared counts as wrong."""
        return -MAX_SQNR_DB if self.is_empty or self.never_finite else self.worst.score_db

    @property
    def is_empty(self) -> bool:
        """Nothing was compared."""
        return not any(each.is_compared for each in self.each)

    @property
    def never_finite(self) -> list[Agreement]:
        """The outputs that hold only NaN or infinity, on both sides and in every run."""
        return [each for each in self.by_output() if each.elements and not each.is_compared]

    @property
    def samples(self) -> int:
        return len({each.sample for each in self.each})

    @property
    def runs(self) -> int:
        return len({(each.sample, each.run) for each in self.each})

    @property
    def verdict(self) -> Verdict | None:
        """The verdict of the worst output. None if that output could not be compared."""
        if self.is_empty:
            return None
        judged = (each for each in self.by_output() if each.is_compared or each.elements)
        return max(map(self.verdict_of, judged), key=_BEST_FIRST.index)

    def verdict_of(self, output: Agreement) -> Verdict | None:
        """`output` is one of `by_output()`."""
        if not output.is_compared:
            return None
        if output.score_db >= MAX_SQNR_DB:
            return "identical"
        if output.holds_ids:
            return "close" if output.differing <= CLOSE_IDS * output.elements else "disagree"
        if output.output in self.class_scores and output.score_db > -MAX_SQNR_DB:
            verdict, mean_db = self.ranked[output.output].verdict, self._mean_db(output.output)
            if mean_db < _UNLIKE_DB:
                return "disagree"
            return "close" if verdict == "agree" and mean_db < CLOSE_DB else verdict
        if output.score_db < CLOSE_DB:
            return "disagree"
        return "agree" if output.score_db >= AGREE_DB else "close"

    def by_output(self) -> list[Agreement]:
        """For each output, each figure at its worst, under the name of the run with the lowest
        SQNR. The counts, top-1, top-5 and KL are over all runs."""
        return list(self._outputs)

    def of_output(self, output: int) -> list[Agreement]:
        return self._runs_by_output[output]

    def by_sample(self) -> dict[str, float]:
        """Each sample's lowest SQNR."""
        found: dict[str, float] = {}
        for each in self.each:
            found[each.sample] = min(found.get(each.sample, MAX_SQNR_DB), each.score_db)
        return found

    def worst_samples(self) -> list[str]:
        """All samples, the worst first: by KL if there are class scores, and else by SQNR."""
        sqnrs = self.by_sample()
        divergences = dict.fromkeys(sqnrs, 0.0)
        for each in self.each:
            if each.output in self.class_scores and each.kl:
                divergences[each.sample] = max(divergences[each.sample], each.kl)
        return sorted(sqnrs, key=lambda n: (sqnrs[n] > -MAX_SQNR_DB, -divergences[n], sqnrs[n]))

    @cached_property
    def _runs_by_output(self) -> dict[int, list[Agreement]]:
        found: dict[int, list[Agreement]] = {}
        for each in self.each:
            found.setdefault(each.output, []).append(each)
        return dict(sorted(found.items()))

    @cached_property
    def _outputs(self) -> list[Agreement]:
        return [_over_runs(runs, self.ranked.get(n)) for n, runs in self._runs_by_output.items()]

    def _mean_db(self, output: int) -> float:
        noises = [10 ** (-each.score_db / 10) for each in self.of_output(output)]
        return -10 * math.log10(sum(noises) / len(noises))


def accuracy(
    runs: Iterable[Run],
    metric: Metric | None = None,
    written: Sequence[int] = (),
    unscored: Container[str] = (),
) -> Accuracy:
    """Each run is a sample's name, the reference's outputs and the actual ones.

    Runs with one name are a sequence. `written` lists the inputs that the model writes to, which
    come first among the outputs, as a .pte returns them. Outputs are kept only for a `metric`,
    which does not get the `unscored` samples.
    """
    outputs: dict[int, list[tuple[Agreement, Difference]]] = {}
    kept: list[Run] = []
    counts: Counter[str] = Counter()
    for name, references, actuals in runs:
        counts[name] += 1
        for index in range(max(len(references), len(actuals), 1)):
            found = difference(_at(references, index), _at(actuals, index))
            as_input = written[index] if index < len(written) else None
            place = Agreement(index, name, run=counts[name], written_input=as_input)
            outputs.setdefault(index, []).append((place, found))
        if metric and name not in unscored:
            kept.append((name, references[len(written) :], actuals[len(written) :]))
    judged = {index: _judge(own, counts) for index, own in outputs.items()}
    return Accuracy(
        tuple(each for output in judged.values() for each in output.runs),
        {index: output.answers for index, output in judged.items() if output.answers},
        frozenset(index for index, output in judged.items() if output.is_class_scores),
        {
            index: {part.name: float(part.sqnrs_db.min()) for part in output.parts}
            for index, output in judged.items()
            if output.parts
        },
        MetricScore(metric, kept) if metric else None,
    )


def agreement(reference: Array | None, actual: Array | None) -> Agreement:
    """Of one output in one run."""
    return accuracy([("", [reference], [actual])]).worst


def sqnr_db(reference: Array, actual: Array) -> float:
    """10 log10 of the reference's power over the error's, for two arrays as wholes."""
    wanted, got = (np.asarray(each, np.result_type(each, 1.0)) for each in (reference, actual))
    found = difference(wanted.reshape(-1, 1, 1, 1), got.reshape(-1, 1, 1, 1))
    if found.levels is None:
        return -MAX_SQNR_DB if found.mismatch or found.differing else MAX_SQNR_DB
    signal, noise = np.array([found.levels.signal]), np.array([found.levels.noise])
    return float(scaled_sqnrs_db(signal, noise)[0])


@dataclass(frozen=True)
class _Output:
    runs: list[Agreement]
    parts: Sequence[Part] = ()
    answers: Answers | None = None
    is_class_scores: bool = False


def _judge(runs: list[tuple[Agreement, Difference]], counts: Mapping[str, int]) -> _Output:
    """One output's runs are judged together, since its usual level comes from all of them."""
    agreements = [_counted(place, found, counts[place.sample] > 1) for place, found in runs]
    measured = {n: found.levels for n, (_, found) in enumerate(runs) if found.levels}
    if not measured:
        return _Output(agreements)
    levels = list(measured.values())
    traits = [found.traits for _, found in runs if found.traits]
    can_be_scores = len(traits) == len(levels) and agreements[0].written_input is None
    is_normalised = can_be_scores and all(each.is_normalised for each in traits)
    # Probabilities and masks are of one scale, however small some of them are.
    has_one_scale = is_normalised or all(each.is_in_unit_range for each in levels)
    parts = [] if has_one_scale else list(parts_of([each.by_axis for each in levels]))
    # The scores of different classes share a scale, though whole rows of them may differ in it.
    can_be_scores &= not any(part.axis == levels[0].rank - 1 for part in parts)
    is_class_scores = can_be_scores and (is_normalised or look_like_logits(traits))
    parts = [] if is_class_scores else parts
    can_be_scores &= not parts
    whole = scaled_sqnrs_db(*np.array([(each.signal, each.noise) for each in levels]).T)
    for place, (index, own) in enumerate(measured.items()):
        part = min(parts, key=lambda part: part.sqnrs_db[place], default=None)
        if part and part.sqnrs_db[place] >= whole[place]:
            part = None
        sums = runs[index][1].sums if can_be_scores else ScoreSums()
        agreements[index] = replace(
            agreements[index],
            sqnr_db=float((part.sqnrs_db if part else whole)[place]),
            part=part.name if part else None,
            cosine=own.cosine,
            max_error=own.max_error,
            top1=sums.top1 if sums.count else None,
            top5=sums.top5 if sums.count and traits[place].classes > 5 else None,
            kl=sums.kl if sums.count else None,
        )
    by_sample = groupby(runs, lambda run: run[0].sample)
    samples = [sum((found.sums for _, found in own), ScoreSums()) for _, own in by_sample]
    return _Output(
        agreements, parts, Answers.of(samples) if can_be_scores else None, is_class_scores
    )


def _counted(place: Agreement, found: Difference, is_in_sequence: bool) -> Agreement:
    has_lone_nan = found.differing and not (found.levels or found.holds_ids)
    return replace(
        place,
        run=place.run if is_in_sequence else None,
        mismatch=found.mismatch,
        elements=found.elements,
        differing=found.differing,
        not_compared=found.not_compared,
        sqnr_db=-MAX_SQNR_DB if has_lone_nan else None,
    )


def _at(outputs: Sequence[Array | None], index: int) -> Array | None:
    return outputs[index] if index < len(outputs) else None


def _worst_first(each: Agreement) -> tuple[float, bool, bool, bool]:
    """Many faults share the lowest score. Another shape or a lone NaN must win such a tie, since
    a bound can excuse a few wrong ids or a small error, but never those."""
    has_lone_nan = each.sqnr_db is not None and each.max_error is None
    return each.score_db, not each.mismatch, not has_lone_nan, not each.is_compared


def _over_runs(runs: list[Agreement], answers: Answers | None) -> Agreement:
    worst = min(runs, key=_worst_first)
    errors = [each.max_error for each in runs if each.max_error is not None]
    return replace(
        worst,
        elements=sum(each.elements for each in runs),
        differing=sum(each.differing for each in runs),
        not_compared=sum(each.not_compared for each in runs),
        cosine=min((each.cosine for each in runs if each.cosine is not None), default=None),
        max_error=None if worst.max_error is None else max(errors),
        top1=answers.top1 if answers else None,
        top5=answers.top5 if answers and any(each.top5 is not None for each in runs) else None,
        kl=answers.kl if answers else None,
    )
