"""Sorts the samples of a comparison into slices, and summarises them for the rule."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from statistics import median_low
from typing import NamedTuple

import numpy as np

from etprof._analysis.stats import median
from etprof._analysis.times.generations import usual_speed
from etprof._analysis.verdicts.breakdowns import Inputs
from etprof._analysis.verdicts.samples import Runs, Sample, percentiles_of
from etprof._analysis.verdicts.slices import Slice, Summaries, prompt_range, size_ranges
from etprof._trace import Generation

#: In standard deviations: how far the median of some runs may lie from that of all.
_MEDIAN_DEVIATIONS = 3


class Row(NamedTuple):
    """What one process measured in one slice."""

    slice: Slice
    runs: int
    failed: int
    figures: Mapping[str, float]
    size: float = math.nan
    span: tuple[float, float] = (math.nan, math.nan)


class Slicer:
    """A tag, a size or a kind of phone counts only if both sides know it."""

    def __init__(self, before: Sequence[Sample], after: Sequence[Sample], per_token: bool) -> None:
        self.sides = before, after
        self._per_token = per_token
        shapes = (runs.inputs.shapes for sample in (*before, *after) for runs in sample.by_inputs)
        self._ranges = size_ranges(each for each in shapes if each is not None)
        self._usual_prompts = _usual_prompts(r for s in (*before, *after) for r in s.generations)
        self._left_out: dict[str, str] = {}
        seen = [{name for sample in side for name in self._names(sample)} for side in self.sides]
        #: The parts of a slice in which each side has a single value and the two differ, as with
        #: traces from two phones. The user must have meant to compare those, so they are matched.
        self.unlike: dict[str, tuple[str, str]] = {}
        for part in "tag", "sizes", "phone":
            old, new = ({getattr(name, part) for name in names} for names in seen)
            if not (any(old) and any(new)):
                self._left_out[part] = ""
            elif len(old) == len(new) == 1 and old != new:
                self._left_out[part] = ""
                self.unlike[part] = old.pop(), new.pop()

    def slice_of(self, sample: Sample, inputs: Inputs) -> Slice:
        sizes = self._ranges.get(inputs.shapes) if inputs.shapes is not None else None
        return self._slice(sample, inputs.tag, sizes.name if sizes else "")

    def slice_of_phone(self, phone: str) -> Slice:
        return Slice(phone=phone)._replace(**self._left_out)

    def shared(self, inputs: Inputs) -> Inputs:
        """These inputs, without a tag or shapes that only one side records."""
        is_known = "sizes" not in self._left_out or "sizes" in self.unlike
        return Inputs(
            "" if "tag" in self._left_out else inputs.tag, inputs.shapes if is_known else None
        )

    def times(self, sample: Sample) -> Iterable[Row]:
        if not (sample.generations if self._per_token else sample.by_inputs):
            figures = {**sample.figures, "p50_ns": sample.total_ns or math.nan}
            return [Row(self._slice(sample), sample.runs, 0, figures)] if sample.runs else []
        return self._replies(sample) if self._per_token else self._runs(sample)

    def loads(self, sample: Sample) -> Iterable[Row]:
        return [Row(self._slice(sample), 1, 0, sample.figures)] * ("load_ns" in sample.figures)

    def summaries(
        self, rows_of: Callable[[Sample], Iterable[Row]]
    ) -> tuple[list[Slice], Summaries, Summaries]:
        """The first arguments of `judge_slices`, from `times` or `loads`."""
        places: dict[Slice, int] = {}
        sides = []
        for side in self.sides:
            numbered = [(n, row) for n, sample in enumerate(side) for row in rows_of(sample)]
            rows = [row for _, row in numbered]
            names = dict.fromkeys(name for row in rows for name in row.figures)
            sides.append(
                Summaries(
                    np.array([process for process, _ in numbered], int),
                    np.array([places.setdefault(row.slice, len(places)) for row in rows], int),
                    np.array([row.runs for row in rows], int),
                    np.array([row.failed for row in rows], int),
                    {n: np.array([row.figures.get(n, math.nan) for row in rows]) for n in names},
                    np.array([row.size for row in rows]),
                    np.array([row.span for row in rows]).reshape(-1, 2),
                )
            )
        return list(places), sides[0], sides[1]

    def _slice(self, sample: Sample, tag: str = "", sizes: str = "") -> Slice:
        return Slice("", tag, sizes, sample.phone)._replace(**self._left_out)

    def _of_reply(self, sample: Sample, reply: Generation) -> Slice:
        return self._slice(sample, reply.tag, prompt_range(self._prompt_tokens(reply)))

    def _prompt_tokens(self, reply: Generation) -> int:
        """A reply that did not finish may not know its prompt's length. In a slice of their own,
        such replies would all fail on both sides, which would hide a rise in failures. So they
        are taken to have had the usual prompt."""
        if (reply.failed or reply.cancelled) and reply.prompt_tokens <= 0:
            return self._usual_prompts.get(reply.tag, 0)
        return reply.prompt_tokens

    def _names(self, sample: Sample) -> list[Slice]:
        if self._per_token:
            return [self._of_reply(sample, reply) for reply in sample.generations]
        return [self.slice_of(sample, runs.inputs) for runs in sample.by_inputs]

    def _runs(self, sample: Sample) -> Iterator[Row]:
        sliced: dict[Slice, list[Runs]] = defaultdict(list)
        for runs in sample.by_inputs:
            sliced[self.slice_of(sample, runs.inputs)].append(runs)
        is_varied = sample.sampled or len({runs.inputs for runs in sample.by_inputs}) > 1
        for name, members in sliced.items():
            counts = [int(runs.counts.sum()) for runs in members]
            failed = sum(runs.failed for runs in members)
            reach = _MEDIAN_DEVIATIONS * 50 / math.sqrt(sum(counts) or 1) * is_varied
            p50, p90, low, high = percentiles_of(members, 50, 90, 50 - reach, 50 + reach)
            sizes = [self._size(runs.inputs) for runs in members]
            size = median(np.repeat(sizes, counts)) if any(counts) else math.nan
            figures = {"p50_ns": p50, "p90_ns": p90}
            yield Row(name, sum(counts) + failed, failed, figures, size, (low / p50, high / p50))

    def _size(self, inputs: Inputs) -> float:
        return math.nan if inputs.shapes is None else self._ranges[inputs.shapes].size

    def _replies(self, sample: Sample) -> Iterator[Row]:
        sliced: dict[Slice, list[Generation]] = defaultdict(list)
        for reply in sample.generations:
            if not reply.cancelled:  # It has neither failed nor finished.
                sliced[self._of_reply(sample, reply)].append(reply)
        for name, replies in sliced.items():
            figures = {key: value for key, value in vars(usual_speed(replies)).items() if value}
            size = median([self._prompt_tokens(reply) for reply in replies])
            yield Row(name, len(replies), sum(reply.failed for reply in replies), figures, size)


def _usual_prompts(replies: Iterable[Generation]) -> dict[str, int]:
    """The median length of the prompts that are known, by tag."""
    lengths: dict[str, list[int]] = defaultdict(list)
    for reply in replies:
        if reply.prompt_tokens > 0:
            lengths[reply.tag].append(reply.prompt_tokens)
    return {tag: median_low(each) for tag, each in lengths.items()}
