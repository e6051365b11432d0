"""What is compared besides the usual run."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from etprof._analysis.stats import median
from etprof._analysis.verdicts.estimator import Estimator
from etprof._analysis.verdicts.results import FigureChange
from etprof._analysis.verdicts.rules import Rules
from etprof._analysis.verdicts.samples import Samples


class Figure(NamedTuple):
    title: str
    #: A rate is judged by the time that one token takes, and the gate applies to it.
    unit: Literal["ns", "bytes", "rate"]


#: By their names in JSON, in the order in which they are shown.
FIGURES = {
    "decode_tokens_per_s": Figure("Decode", "rate"),
    "prefill_tokens_per_s": Figure("Prefill", "rate"),
    "ttft_ns": Figure("First token", "ns"),
    "p50_ns": Figure("Usual run", "ns"),
    "p90_ns": Figure("90th percentile", "ns"),
    "load_ns": Figure("Load", "ns"),
    "loaded_bytes": Figure("Memory after the load", "bytes"),
    "peak_bytes": Figure("Memory at its peak", "bytes"),
    "file_bytes": Figure("Size of the files", "bytes"),
}


def judge_figures(
    before: Samples, after: Samples, rules: Rules, estimator: Estimator
) -> Iterator[FigureChange]:
    """Each that either side has. One that was measured once gets no interval."""
    for name, figure in FIGURES.items():
        old, new = (
            [sample.figures[name] for sample in side.each if name in sample.figures]
            for side in (before, after)
        )
        usual = [
            median(values) if values else side.figures.get(name)
            for values, side in ((old, before), (new, after))
        ]
        if old and new:
            is_rate = figure.unit == "rate"
            change = estimator.change(*((new, old) if is_rate else (old, new)))
            fails = is_rate and rules.fails(change)
            unclear = is_rate and rules.cannot_tell(change)
            yield FigureChange(
                name, usual[0], usual[1], change, rules.verdict(change), fails, unclear
            )
        elif usual != [None, None]:
            yield FigureChange(name, usual[0], usual[1])
