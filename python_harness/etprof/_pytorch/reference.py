"""What a changed model is checked on: the samples, and eager PyTorch's outputs for them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from math import log10
from pathlib import Path
from statistics import fmean

from etprof._analysis.accuracy.agreement import Accuracy, OutputArrays, accuracy
from etprof._analysis.accuracy.thresholds import Thresholds
from etprof._measure.sequences import MADE_UP_NAME, SampleRuns, as_given, made_up_sequence
from etprof._pytorch.facts import Filling
from etprof._pytorch.link import PyTorch

#: By a sample's name, the outputs of each of its runs.
Outputs = Mapping[str, Sequence[OutputArrays]]

_MADE_UP_RUNS = 64
#: A cache says little about later runs until this many of its places, or half of them, are filled.
_LEAST_FILLED = 16
#: An app's sequences are longer than the samples, so their worst run is worse.
_RESERVE_FOR_STATE_DB = 1.5
#: An error that still grows at the end of a sequence is taken to grow for this many doublings more.
_DOUBLINGS = 2
_LEAST_RUNS_FOR_A_TREND = 8


class Reference:
    """Eager PyTorch's outputs. A model with state whose samples are single runs also gets a
    sequence that goes round them."""

    def __init__(
        self, pytorch: PyTorch, export: Path, samples: Sequence[Path], scratch: Path
    ) -> None:
        self.export = pytorch.describe(export)
        self.sequences: list[SampleRuns] = []
        self._expected: dict[str, list[OutputArrays]] = {}
        self._fullest: dict[str, Filling] = {}
        for sequence in as_given(samples):
            self._add(pytorch, export, sequence)
        if self.export.has_state and all(len(each.files) == 1 for each in self.sequences):
            files = [each.files[0] for each in self.sequences]
            runs = max(_MADE_UP_RUNS, len(files))
            self._add(pytorch, export, made_up_sequence(files, scratch, runs))

    def _add(self, pytorch: PyTorch, export: Path, sequence: SampleRuns) -> None:
        outputs, fillings = pytorch.eager(export, sequence.files, may_end_early=sequence.made_up)
        self.sequences.append(replace(sequence, files=sequence.files[: len(outputs)]))
        self._expected[sequence.name] = outputs
        # Inputs that were made for position 0 do not stand for those at later positions.
        for filling in () if sequence.advances else fillings:
            known = self._fullest.setdefault(filling.name, filling)
            if filling.filled * known.size > known.filled * filling.size:
                self._fullest[filling.name] = filling

    @property
    def longest_sequence(self) -> int:
        return max(len(each.files) for each in self.sequences)

    @property
    def emptiest_state(self) -> Filling | None:
        """Of the tensors of state that no sequence filled even half of."""
        partial = (each for each in self._fullest.values() if 2 * each.filled < each.size)
        return min(partial, key=lambda each: each.filled, default=None)

    @property
    def leaves_state_unfilled(self) -> bool:
        return bool((state := self.emptiest_state) and state.filled < _LEAST_FILLED)

    def by_sample(self, sequences: Sequence[SampleRuns], runs: Sequence[OutputArrays]) -> Outputs:
        remaining = iter(runs)
        return {each.name: [next(remaining) for _ in each.files] for each in sequences}

    def judge(
        self, outputs: Outputs, thresholds: Thresholds, only: Collection[str] | None = None
    ) -> Accuracy:
        runs = (
            (name, wanted, found)
            for name, expected in self._expected.items()
            if name in outputs and (only is None or name in only)
            for wanted, found in zip(expected, outputs[name], strict=True)
        )
        return accuracy(runs, thresholds.metric, self.export.written_inputs, [MADE_UP_NAME])

    def impossible_bounds(self, thresholds: Thresholds) -> list[str]:
        """The bounds on answers, and the metric, that even these outputs themselves miss."""
        bounds = replace(thresholds, min_sqnr=None, min_cosine=None, max_error=None)
        itself = self.judge(self._expected, bounds)
        return bounds.misses(itself) if itself.verdict else []

    def worst_sequences(
        self, found: Accuracy, among: Sequence[SampleRuns], most: int
    ) -> list[SampleRuns]:
        """Those to rank layers on. A first run does not show what errors in the state do."""
        places = {name: place for place, name in enumerate(found.worst_samples())}
        worst = sorted(among, key=lambda each: places[each.name])[:most]
        return [each for each in among if each.made_up] or [each for each in among if each in worst]

    def reserve_db(self, found: Accuracy) -> float:
        """How far inside its bounds a quantised model with state must stay."""
        if not self.export.has_state:
            return 0.0
        noises: dict[tuple[str, int], list[float]] = {}
        for each in found.each:
            if each.sqnr_db is not None:
                noises.setdefault((each.sample, each.output), []).append(10 ** (-each.sqnr_db / 10))
        trends = [_trend(runs) for runs in noises.values() if len(runs) >= _LEAST_RUNS_FOR_A_TREND]
        now = max((late for late, _ in trends), default=1.0)
        later = max((late * max(1.0, growth) ** _DOUBLINGS for late, growth in trends), default=1.0)
        return _RESERVE_FOR_STATE_DB + 10 * log10(later / now)


def _trend(noises: Sequence[float]) -> tuple[float, float]:
    """The mean of the second half, and its ratio to that of the quarter before."""
    half = len(noises) // 2
    late = fmean(noises[half:])
    return late, late / fmean(noises[half // 2 : half])
