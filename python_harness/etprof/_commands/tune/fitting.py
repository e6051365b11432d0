"""Choosing in simulation which layers to quantise, so that the outputs keep within the bounds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from etprof._analysis.accuracy.agreement import Accuracy
from etprof._analysis.accuracy.thresholds import Thresholds
from etprof._commands.tune.steps import CONVOLUTIONS, LINEAR, Rewrite, with_rewrites
from etprof._measure.sequences import SampleRuns
from etprof._pytorch.facts import Layer, LayerError
from etprof._pytorch.link import PyTorch
from etprof._pytorch.recipe import Recipe
from etprof._pytorch.reference import Outputs, Reference

#: With this many samples, every second one is held out.
ENOUGH_SAMPLES = 4
_MAX_FITTED_SAMPLES = 32
#: The worst samples decide whether a bound holds, so the layers are ranked on those.
_RANKED_SAMPLES = 2
#: Ranges are widened for this many held-out samples that miss the bounds.
_MAX_REFITS = 2
#: Held-out samples that are this much worse than the fitted ones are likely out of range.
_CLIPPED_DB = 3.0
#: Each round of leaving layers out aims this much higher than the one before, so that it ends soon.
_EXTRA_PER_ROUND_DB = 0.1
#: Beside a layer that is this much worse, the others' noise cannot be foreseen.
_MOST_PER_ROUND_DB = 6.0
#: Fetching a weight from memory takes about as long as this many multiplications.
_READING_A_WEIGHT = 16


@dataclass(frozen=True)
class Fit:
    rewrites: tuple[Rewrite, ...]
    margin_db: float  #: in simulation


class Fitter:
    """Knows which samples the ranges and the rankings have seen. The others are held out."""

    def __init__(
        self,
        pytorch: PyTorch,
        export: Path,
        reference: Reference,
        samples: Sequence[Path],
        thresholds: Thresholds,
        *,
        samples_are_real: bool,
    ) -> None:
        self._pytorch, self._export, self._reference = pytorch, export, reference
        self._samples, self._thresholds = samples, thresholds
        self._samples_are_real = samples_are_real
        step = 2 if len(samples) >= ENOUGH_SAMPLES else 1
        self._fitted_first = frozenset(each.name for each in samples[::step][:_MAX_FITTED_SAMPLES])
        self.fitted = self._fitted_first

    @property
    def held_out(self) -> list[Path]:
        return [sample for sample in self._samples if sample.name not in self.fitted]

    @property
    def refitted(self) -> int:
        """How many samples were held out until they missed the bounds."""
        return len(self.fitted - self._fitted_first)

    def fitted_sequences(self) -> list[SampleRuns]:
        return [
            each for each in self._reference.sequences if each.made_up or each.name in self.fitted
        ]

    def simulate(self, recipe: Recipe, sequences: Sequence[SampleRuns]) -> Outputs:
        runs = self._pytorch.simulate(self._export, recipe, [each.files for each in sequences])
        return self._reference.by_sample(sequences, runs)

    def margin_db(self, recipe: Recipe, outputs: Outputs) -> float:
        """Ranges suit the samples that they came from, so the others must meet the bounds alone."""
        whole = self._reference.judge(outputs, self._thresholds)
        margin_db = self._thresholds.margin_db(whole)
        if self.held_out and _has_ranges(recipe):
            margin_db = min(margin_db, self._margin_of(outputs, self.held_out))
        return margin_db - self._reference.reserve_db(whole)

    def _margin_of(self, outputs: Outputs, samples: Sequence[Path]) -> float:
        # The user's metric has one least value, which is for all the samples.
        thresholds = replace(self._thresholds, metric=None, min_metric=None)
        names = {sample.name for sample in samples}
        return thresholds.margin_db(self._reference.judge(outputs, thresholds, names))

    def calibrated(self, rewrite: Rewrite) -> Rewrite:
        """Convolutions need samples for their ranges. Linear layers use real ones to balance."""
        balances = rewrite.call.name == LINEAR.call.name and self._samples_are_real
        if not (balances or rewrite.call.name == CONVOLUTIONS.call.name):
            return rewrite
        paths = tuple(str(sample) for sample in self._samples if sample.name in self.fitted)
        return replace(rewrite, call=replace(rewrite.call, samples=paths))

    def fit(
        self,
        base: Recipe,
        base_sqnr_db: float,
        rewrites: Sequence[Rewrite],
        layers: Sequence[Layer],
        aim_db: float,
        size_weight: float,
    ) -> Fit | None:
        """The quantising `rewrites`, less their most harmful layers. None if too few are left.

        `aim_db` is the margin to reach. `size_weight` is what a share of the file is worth, beside
        the same share of the work. Layers' noises roughly add up, which tells how many to leave.
        """
        worth = _worth(layers, size_weight)
        ranked: list[LayerError] | None = None
        rounds = 0
        while rewrites := [self.calibrated(r) for r in rewrites if r.is_worth_trying(layers)]:
            recipe = with_rewrites(base, rewrites)
            outputs = self.simulate(recipe, self._reference.sequences)
            if (margin_db := self.margin_db(recipe, outputs)) >= aim_db:
                return Fit(tuple(rewrites), margin_db)
            found = self._reference.judge(outputs, Thresholds())
            if self._widen_ranges(recipe, outputs, found, aim_db):
                continue
            if ranked is None:
                kinds = [kind for rewrite in rewrites for kind in rewrite.layers]
                among = self.fitted_sequences()
                worst = self._reference.worst_sequences(found, among, _RANKED_SAMPLES)
                ranked = self._pytorch.rank(self._export, recipe, [e.files for e in worst], kinds)
            left = [each for each in ranked if any(_quantises(r, each) for r in rewrites)]
            if not left:
                return None
            missing_db = aim_db - margin_db + rounds * _EXTRA_PER_ROUND_DB
            allowed = 10 ** (-min(missing_db, _MOST_PER_ROUND_DB) / 10)
            noise = 10 ** (-base_sqnr_db / 10) + sum(each.noise for each in left)
            chosen = _cheapest(left, noise * (1 - allowed), worth)
            rewrites = [r.skipping(e.name for e in chosen if e.kind in r.layers) for r in rewrites]
            rounds += 1
        return None

    def _widen_ranges(
        self, recipe: Recipe, outputs: Outputs, found: Accuracy, aim_db: float
    ) -> bool:
        """Adds the worst held-out sample to the fitted ones, if it looks clipped."""
        held_out = {sample.name for sample in self.held_out}
        can_refit = _has_ranges(recipe) and self.refitted < _MAX_REFITS
        if not (can_refit and len(held_out) > 1):
            return False
        fitted = [sample for sample in self._samples if sample.name not in held_out]
        if self._margin_of(outputs, self.held_out) >= min(
            aim_db, self._margin_of(outputs, fitted) - _CLIPPED_DB
        ):
            return False
        self.fitted |= {next(name for name in found.worst_samples() if name in held_out)}
        return True


def _has_ranges(recipe: Recipe) -> bool:
    return any(call.name == CONVOLUTIONS.call.name for call in recipe)


def _quantises(rewrite: Rewrite, layer: LayerError) -> bool:
    return layer.kind in rewrite.layers and layer.name not in rewrite.call.skip


def _worth(layers: Sequence[Layer], size_weight: float) -> Callable[[str], float]:
    """What quantising a layer gains, by its name."""

    def work(layer: Layer) -> float:
        return layer.multiplications + _READING_A_WEIGHT * layer.weights * bool(
            layer.multiplications
        )

    all_work = sum(map(work, layers)) or 1
    all_weights = sum(layer.weights for layer in layers) or 1
    gains = {e.name: work(e) / all_work + size_weight * e.weights / all_weights for e in layers}
    # An addition in float costs about as much as a small convolution does.
    least = min(gains.values(), default=1.0)
    return lambda name: gains.get(name) or least or 1.0


def _cheapest(
    ranked: Sequence[LayerError], noise: float, worth: Callable[[str], float]
) -> list[LayerError]:
    """Layers that make this much noise together, and gain little. There is at least one."""
    chosen: list[LayerError] = []
    for layer in sorted(ranked, key=lambda layer: -layer.noise / worth(layer.name)):
        chosen.append(layer)
        noise -= layer.noise
        if noise <= 0:
            break
    # A small layer may have been taken before one that would have been enough alone.
    for layer in sorted(chosen, key=lambda layer: layer.noise)[:-1]:
        if noise + layer.noise <= 0:
            chosen.remove(layer)
            noise += layer.noise
    return [layer for layer in ranked if layer in chosen]
