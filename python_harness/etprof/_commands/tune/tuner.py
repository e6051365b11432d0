"""The search: try what the profile points to, and keep what is measured to be faster and right."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from etprof._analysis.accuracy.agreement import Accuracy
from etprof._analysis.findings.tunable import REWRITES
from etprof._analysis.verdicts.results import Comparison
from etprof._analysis.verdicts.rules import NEGLIGIBLE_PERCENT
from etprof._base.console import note, progress
from etprof._base.errors import EtprofError
from etprof._commands.tune import steps, wording
from etprof._commands.tune.results import Outcome, Step, Tuning
from etprof._commands.tune.steps import Quantisation, combine
from etprof._measure.sample_runner import Diagnosis, SampleRunner
from etprof._measure.workload import Workload
from etprof._pytorch.link import PyTorch, PyTorchError
from etprof._pytorch.recipe import Call, Recipe, is_quantised

#: Exact rewrites give 100 dB or more. Narrower floats never reach this, so the plain model counts.
_EXACT_DB = 80.0
_EXACT_LOSS_DB = 6.0
#: Below this the plain model is not eager PyTorch's, and no step could be judged.
_USABLE_DB = 20.0
#: With this many samples, every second one is held out.
ENOUGH_SAMPLES = 4
_MAX_FITTED_SAMPLES = 32
#: The runtime rounds a little differently from the simulation.
_MARGIN_DB = 0.25
_MAX_LOWERINGS = 3
_MAX_REFITS = 4
#: Of the run's time, for a quantisation to be tried.
_WORTH_QUANTISING = 0.05
#: A step that is not faster must leave at most this much of the file, and cost at most this time.
_SMALLER = 0.8
_NO_SLOWER_PERCENT = 5.0


@dataclass(frozen=True)
class _Model:
    recipe: Recipe
    workload: Workload
    accuracy: Accuracy
    size_bytes: int


class Tuner:
    def __init__(
        self, pytorch: PyTorch, runner: SampleRunner, export: Path, min_sqnr_db: float | None
    ) -> None:
        self._started = time.monotonic()
        self._pytorch, self._runner, self._export, self._min_sqnr_db = (
            pytorch,
            runner,
            export,
            min_sqnr_db,
        )
        self._numbers = count()
        self._steps: list[Step] = []
        self._fitted = _first_fitted(runner.samples)
        try:
            with progress(f"Running {export.name} in PyTorch"):
                self._expected = pytorch.eager(export, runner.samples, runner.scratch)
            began = time.monotonic()
            plain = self._lower("the model as it is", ())
        except PyTorchError as error:
            raise EtprofError(
                f"{export}: cannot be lowered even as it is: {error}. Mend that in the export."
            ) from None
        self._plain_lowering_s = time.monotonic() - began
        self._plain = self._best = self._check((), plain)
        if self._plain.accuracy.sqnr_db < _USABLE_DB:
            raise EtprofError(wording.unusable(export, self._plain.accuracy))
        self._diagnosis: Diagnosis | None = None

    def tune(self) -> tuple[Tuning, Path]:
        """Returns also the best model, which is in the scratch folder beside its ETRecord."""
        self._follow_findings()
        quantises = (
            self._min_sqnr_db is not None and self._min_sqnr_db < self._best.accuracy.sqnr_db
        )
        if quantises:
            self._quantise_arithmetic()
            self._follow_findings()  # what was too small to matter may now be a large share
        self._try_the_rest()
        if quantises and "embedding" in self._diagnose().shares:
            self._quantise(steps.EMBEDDINGS)
        best, runner = self._best, self._runner
        tuning = Tuning(
            runner.device.name,
            self._min_sqnr_db,
            self._plain.accuracy.sqnr_db,
            self._plain.size_bytes,
            tuple(self._steps),
            best.recipe,
            self._against_plain(),
            best.accuracy,
            tuple(str(sample) for sample in runner.samples if sample not in self._fitted),
            len(self._fitted) - len(_first_fitted(runner.samples)),
            best.size_bytes,
            self._plain_lowering_s,
            time.monotonic() - self._started,
        )
        return tuning, best.workload.model

    def _against_plain(self) -> Comparison | None:
        """Gains are measured again, since the product of several would add their noise up."""
        kept = [step for step in self._steps if step.outcome == "kept"]
        if len(kept) < 2:
            return kept[0].comparison if kept else None
        return self._runner.compare(self._plain.workload, self._best.workload)

    def _diagnose(self) -> Diagnosis:
        if self._diagnosis is None:
            with progress("Profiling the best model so far"):
                self._diagnosis = self._runner.diagnose(self._best.workload)
        return self._diagnosis

    def _follow_findings(self) -> None:
        done = {call.name for step in self._steps for call in step.calls}
        while rule := next(
            (r for r in self._diagnose().findings if r in REWRITES and REWRITES[r] not in done),
            None,
        ):
            done.add(name := REWRITES[rule])
            self._rewrite([name], rule)

    def _try_the_rest(self) -> None:
        """Rewrites that are too small to measure one by one may be measurable together."""
        if 100 * self._diagnose().glue > NEGLIGIBLE_PERCENT:
            self._rewrite([name for name in steps.EXACT if Call(name) not in self._best.recipe])

    def _rewrite(self, names: Sequence[str], finding: str | None = None) -> None:
        step = Step(
            ", ".join(steps.EXACT[n] for n in names), "failed", (*map(Call, names),), finding
        )
        try:
            calls = self._that_change(step.calls)
            if calls and not any(calls == earlier.calls for earlier in self._steps):
                name = ", ".join(steps.EXACT[call.name] for call in calls)
                step = replace(step, name=name, calls=calls)
                self._judge(step, self._make(step), self._exact_bound_db())
        except EtprofError as error:
            self._record(replace(step, reason=str(error)))

    def _exact_bound_db(self) -> float:
        plain = self._plain.accuracy.sqnr_db
        asked = min(self._min_sqnr_db or 0.0, plain)
        exact = max(asked, min(_EXACT_DB, plain - _EXACT_LOSS_DB))
        return asked if is_quantised(self._best.recipe) else exact

    def _that_change(self, calls: Recipe) -> Recipe:
        recipe = combine(self._best.recipe, calls)
        return tuple(
            call
            for index, call in enumerate(recipe)
            if call not in self._best.recipe and self._pytorch.changes(self._export, recipe, index)
        )

    def _quantise_arithmetic(self) -> None:
        def share(quantisation: Quantisation) -> float:
            return self._diagnose().shares.get(quantisation.speeds_up or "", 0.0)

        # The larger gain goes first, so that it gets what the bound allows.
        for quantisation in sorted((steps.CONVOLUTIONS, steps.LINEAR), key=share, reverse=True):
            if share(quantisation) >= _WORTH_QUANTISING:
                self._quantise(quantisation)
        for call in self._best.recipe:
            if call.name == steps.LINEAR.call.name and share(steps.LOW_BIT) >= _WORTH_QUANTISING:
                self._quantise(
                    replace(steps.LOW_BIT, call=replace(steps.LOW_BIT.call, skip=call.skip))
                )

    def _quantise(self, quantisation: Quantisation) -> None:
        assert self._min_sqnr_db is not None
        call = self._calibrated(quantisation, quantisation.call)
        finding = self._finding_for(quantisation)
        step = Step(quantisation.name, "failed", (call,), finding)
        try:
            helpers = (steps.LINEAR_LAYERS,) if "linear" in quantisation.layers else ()
            calls = self._that_change((*helpers, call))
            if call in calls:
                self._fit_and_judge(quantisation, replace(step, calls=calls), self._min_sqnr_db)
        except EtprofError as error:
            self._record(replace(step, reason=str(error)))

    def _finding_for(self, quantisation: Quantisation) -> str | None:
        found = "float-arithmetic" in self._diagnose().findings and not quantisation.shrinks
        return "float-arithmetic" if found else None

    def _calibrated(self, quantisation: Quantisation, call: Call) -> Call:
        return (
            replace(call, samples=(*map(str, self._fitted),)) if quantisation.calibrates else call
        )

    def _fit_and_judge(self, quantisation: Quantisation, step: Step, bound_db: float) -> None:
        """Only the runtime's outputs count. If they miss the bound, the simulation aims higher."""
        fitted_before = list(self._fitted)
        aim_db = bound_db + _MARGIN_DB
        for lowerings in range(1, _MAX_LOWERINGS + 1):
            with progress(f"Choosing the layers for {step.name}"):
                fit = self._fit(quantisation, step, aim_db, bound_db)
            if fit is None:
                reason = f"too few layers could be quantised within {bound_db:g} dB"
                self._record(replace(step, outcome="inaccurate", reason=reason))
                break
            step, model = fit, self._make(fit)
            worst = model.accuracy.worst
            if worst.score_db >= bound_db or lowerings == _MAX_LOWERINGS:
                self._judge(step, model, bound_db, quantisation.shrinks)
                break
            _discard(model)
            self._fit_also(Path(worst.sample))
            [simulated_db] = self._simulate(step, [Path(worst.sample)])
            aim_db = simulated_db + min(bound_db - worst.score_db, 10.0) + 2 * _MARGIN_DB
        if self._steps[-1].outcome != "kept":
            self._fitted = fitted_before  # nothing in the model has seen the others

    def _fit(
        self, quantisation: Quantisation, step: Step, aim_db: float, bound_db: float
    ) -> Step | None:
        """A held-out sample that misses the bound is no longer held out: it is fitted too."""
        *helpers, call = step.calls
        for refits in range(_MAX_REFITS + 1):
            call = self._calibrated(quantisation, call)
            recipe = combine(self._best.recipe, (*helpers, call))
            skip = self._pytorch.fit(
                self._export, recipe, recipe.index(call), quantisation.layers, self._fitted, aim_db
            )
            if skip is None:
                return None
            call = replace(call, skip=skip)
            step = replace(step, calls=(*helpers, call))
            others = [sample for sample in self._runner.samples if sample not in self._fitted]
            found = dict(zip(others, self._simulate(step, others), strict=True))
            if min(found.values(), default=bound_db) >= bound_db or refits == _MAX_REFITS:
                break
            self._fit_also(min(found, key=found.__getitem__))
        return step

    def _fit_also(self, sample: Path) -> None:
        self._fitted = [each for each in self._runner.samples if each in {*self._fitted, sample}]

    def _simulate(self, step: Step, samples: Sequence[Path]) -> list[float]:
        recipe = combine(self._best.recipe, step.calls)
        return self._pytorch.simulate(self._export, recipe, samples) if samples else []

    def _make(self, step: Step) -> _Model:
        recipe = combine(self._best.recipe, step.calls)
        return self._check(recipe, self._lower(f"with {step.name}", recipe))

    def _lower(self, what: str, recipe: Recipe) -> Path:
        model = self._runner.scratch / f"step{next(self._numbers)}.pte"
        with progress(f"Lowering {what}"):
            self._pytorch.lower(self._export, recipe, model)
        return model

    def _check(self, recipe: Recipe, model: Path) -> _Model:
        workload = self._runner.load(model)
        with progress("Checking its outputs"):
            accuracy = self._runner.agreement(self._expected, self._runner.outputs(workload))
        return _Model(recipe, workload, accuracy, model.stat().st_size)

    def _judge(self, step: Step, model: _Model, bound_db: float, shrinks: bool = False) -> None:
        step = replace(step, sqnr_db=model.accuracy.sqnr_db, size_bytes=model.size_bytes)
        outcome: Outcome
        if model.accuracy.sqnr_db < bound_db:
            outcome, reason = "inaccurate", wording.missed(model.accuracy, bound_db)
        else:
            comparison = self._runner.compare(self._best.workload, model.workload)
            step = replace(step, comparison=comparison)
            is_smaller = shrinks and model.size_bytes <= _SMALLER * self._best.size_bytes
            if comparison.verdict == "faster":
                outcome, reason = "kept", ""
            elif is_smaller and comparison.change.high <= _NO_SLOWER_PERCENT:
                outcome, reason = "kept", "smaller, and no slower"
            else:
                outcome, reason = "not faster", wording.not_faster(comparison)
        self._record(replace(step, outcome=outcome, reason=reason))
        if outcome == "kept":
            model, self._best, self._diagnosis = self._best, model, None
        if model is not self._plain:
            _discard(model)

    def _record(self, step: Step) -> None:
        self._steps.append(step)
        note(wording.step_line(step))


def _first_fitted(samples: Sequence[Path]) -> list[Path]:
    return list(samples[:: 2 if len(samples) >= ENOUGH_SAMPLES else 1][:_MAX_FITTED_SAMPLES])


def _discard(model: _Model) -> None:
    """An ETRecord holds the weights three times, so a large model's would fill the disk."""
    model.workload.model.unlink()
    model.workload.model.with_suffix(".etrecord").unlink()
