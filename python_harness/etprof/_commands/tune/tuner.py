"""The search: choose rewrites in simulation, lower them together, and take them apart only if that
model fails, or if its times leave a doubt."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from etprof._analysis.accuracy.noise import why_not_real
from etprof._analysis.accuracy.thresholds import Thresholds
from etprof._analysis.findings.tunable import REWRITES
from etprof._analysis.verdicts.results import Comparison
from etprof._base.console import note, progress
from etprof._base.errors import EtprofError
from etprof._commands.tune import steps, wording
from etprof._commands.tune.candidates import Candidate, Candidates
from etprof._commands.tune.deciding import decide
from etprof._commands.tune.fitting import Fitter
from etprof._commands.tune.results import Goal, Outcome, Step, Tuning
from etprof._commands.tune.steps import Rewrite, combine, with_rewrites
from etprof._measure.arrays import read_arrays
from etprof._measure.sample_runner import SampleRunner
from etprof._pytorch.facts import Layer
from etprof._pytorch.link import PyTorch, PyTorchError
from etprof._pytorch.recipe import Recipe, is_quantised
from etprof._pytorch.reference import Reference

#: Exact rewrites give 100 dB or more. Narrower floats never reach this, so the plain model counts.
_EXACT_DB = 80.0
_EXACT_LOSS_DB = 6.0
#: The runtime rounds a little differently from the simulation.
_MARGIN_DB = 0.25
_MAX_LOWERINGS = 3
#: What a share of the file is worth beside that share of the work, within the budget and over it.
_SIZE_WEIGHT, _SIZE_WEIGHT_OVER_BUDGET = 0.1, 10.0
#: With more multiplications for each weight, time goes on arithmetic, and 4 bits save none.
_MEMORY_BOUND = 8
#: Unless the quantised operators' time falls to this share, the gain may be the exact rewrites'.
_CLEARLY_PAYS = 0.95


class Tuner:
    def __init__(self, pytorch: PyTorch, runner: SampleRunner, export: Path, goal: Goal) -> None:
        self._started = time.monotonic()
        self._pytorch, self._runner, self._export, self._goal = pytorch, runner, export, goal
        self._steps: list[Step] = []
        self._layers: list[Layer] = []
        self._why_not_real = None
        if goal.thresholds and not goal.random_inputs:
            self._why_not_real = why_not_real(read_arrays(each, "input") for each in runner.samples)
        try:
            with progress(f"Running {export.name} in PyTorch"):
                self._reference = Reference(pytorch, export, runner.samples, runner.scratch)
            self._fitter = Fitter(
                pytorch,
                export,
                self._reference,
                runner.samples,
                goal.thresholds,
                samples_are_real=not self._why_not_real,
            )
            self._candidates = Candidates(pytorch, runner, export, self._reference, goal.thresholds)
            self._refuse_early()
            began = time.monotonic()
            self._candidates.lower((), "the model as it is")
        except PyTorchError as error:
            raise EtprofError(
                f"{export}: cannot be lowered even as it is: {error}. Fix that in the export."
            ) from None
        self._plain_lowering_s = time.monotonic() - began

    def tune(self) -> tuple[Tuning, Path]:
        """Returns also the best model, which is in the scratch folder beside its ETRecord."""
        try:
            self._plain = self._best = self._candidates.make((), "the model as it is")
            if self._plain.accuracy.verdict in (None, "disagree"):
                export = self._reference.export
                raise EtprofError(wording.unusable(self._export, self._plain.accuracy, export))
            exact = self._exact_rewrites()
            self._try([*exact, *self._int8_rewrites(with_rewrites((), exact))])
            self._candidates.keep_only((), self._best.recipe)
            self._try(self._four_bits())
            self._candidates.keep_only((), self._best.recipe)
            return self._result(), self._best.workload.model
        finally:
            self._candidates.clear_device()

    def _refuse_early(self) -> None:
        """Before any lowering, so that the user does not wait for a refusal."""
        if misses := self._reference.impossible_bounds(self._goal.thresholds):
            raise EtprofError(wording.impossible_bound(self._export, misses[0]))
        if self._why_not_real and steps.CONVOLUTIONS.is_worth_trying(self._survey(())):
            raise EtprofError(wording.made_up_samples(self._why_not_real))

    def _survey(self, recipe: Recipe) -> list[Layer]:
        sequences = [each.files for each in self._reference.sequences]
        return self._pytorch.layers(self._export, combine(recipe, [steps.LINEAR_LAYERS]), sequences)

    def _exact_rewrites(self) -> list[Rewrite]:
        """Each that finds something to rewrite. All of them only ever take work away."""
        chosen: list[Rewrite] = []
        with progress("Choosing the exact rewrites"):
            for rewrite in steps.EXACT:
                try:
                    if self._changes(with_rewrites((), chosen), rewrite):
                        chosen.append(rewrite)
                except PyTorchError as error:
                    self._record(replace(self._step([rewrite]), reason=str(error)))
        return chosen

    def _changes(self, base: Recipe, rewrite: Rewrite) -> bool:
        recipe = with_rewrites(base, [rewrite])
        return self._pytorch.changes(self._export, recipe, recipe.index(rewrite.call))

    def _int8_rewrites(self, base: Recipe) -> list[Rewrite]:
        thresholds = self._goal.thresholds
        if not thresholds or thresholds.misses(self._plain.accuracy):
            return []
        if self._reference.leaves_state_unfilled:
            return []
        try:
            self._layers = self._survey(base)
        except PyTorchError as error:
            self._record(replace(self._step([steps.LINEAR]), reason=str(error)))
        # Nothing would check a layer in a branch that no sample takes.
        unchecked = [layer for layer in self._layers if not layer.has_run]
        rewrites = [
            self._for_the_budget(each.skipping(e.name for e in unchecked if e.kind in each.layers))
            for each in steps.INT8
            if not (self._why_not_real and each is steps.CONVOLUTIONS)
        ]
        return [rewrite for rewrite in rewrites if rewrite.is_worth_trying(self._layers)]

    def _four_bits(self) -> list[Rewrite]:
        """Worth a lowering if the file is too large, or if time goes on reading weights."""
        for call in self._best.recipe:
            if call.name == steps.LINEAR.call.name:
                rewrite = self._for_the_budget(steps.LOW_BIT.skipping(call.skip))
                layers = [layer for layer in self._layers if layer.multiplications]
                spare = sum(_MEMORY_BOUND * e.weights - e.multiplications for e in layers)
                is_wanted = spare >= 0 or not self._goal.fits(self._best.size_bytes)
                return [rewrite] if is_wanted and rewrite.is_worth_trying(self._layers) else []
        return []

    def _for_the_budget(self, rewrite: Rewrite) -> Rewrite:
        """Until the file fits, any saving is worth trying."""
        fits = self._goal.fits(self._best.size_bytes)
        return rewrite if fits else replace(rewrite, least_weights=0.0)

    def _try(self, rewrites: Sequence[Rewrite]) -> None:
        """Add these to the best model: all together, or else in parts."""
        if not rewrites:
            return
        exact = [each for each in rewrites if each.is_exact]
        lossy = [each for each in rewrites if not each.is_exact]
        fitted = self._fitter.fitted
        try:
            step = self._quantise(exact, lossy) if lossy else self._rewrite(exact)
        except EtprofError as error:
            step = replace(self._step(rewrites), reason=str(error))
        if step:
            self._record(step)
        if step and step.outcome == "kept":
            return
        self._fitter.fitted = fitted  # nothing in the best model has seen the others
        is_hopeless = lossy and step and step.outcome == "inaccurate"
        if exact and lossy:
            self._try(exact)
            self._try([] if is_hopeless else lossy)
        elif step and len(rewrites) > 1 and not is_hopeless:
            for rewrite in rewrites:
                if rewrite.name != step.name:  # the others may have dropped out of that step
                    self._try([rewrite])

    def _rewrite(self, exact: Sequence[Rewrite]) -> Step:
        step = self._step(exact)
        model = self._candidates.make(with_rewrites(self._best.recipe, exact), f"with {step.name}")
        bounds = [self._exactness()]
        if not self._goal.thresholds.misses(self._plain.accuracy):
            bounds.append(self._goal.thresholds)
        step = self._measured(step, model)
        if misses := [miss for each in bounds for miss in each.misses(model.accuracy)]:
            return replace(step, outcome="inaccurate", reason=misses[0])
        return self._decide(step, model, self._compare(model), is_exact=True)

    def _exactness(self) -> Thresholds:
        plain_db = self._plain.accuracy.sqnr_db
        return Thresholds(min_sqnr=min(_EXACT_DB, plain_db - _EXACT_LOSS_DB))

    def _quantise(self, exact: Sequence[Rewrite], lossy: Sequence[Rewrite]) -> Step | None:
        """Only the runtime's outputs count. If they miss the bounds, the simulation aims higher.

        None if there is nothing to tell, because the parts must first be tried alone.
        """
        base, fitter, thresholds = (
            with_rewrites(self._best.recipe, exact),
            self._fitter,
            self._goal.thresholds,
        )
        if exact and not self._is_exact_in_simulation(base):
            return None
        lossy = self._that_change(base, lossy)
        if not lossy:
            return None
        fits = self._goal.fits(self._best.size_bytes)
        size_weight = _SIZE_WEIGHT if fits else _SIZE_WEIGHT_OVER_BUDGET
        aim_db = _MARGIN_DB
        for _ in range(_MAX_LOWERINGS):
            with progress(f"Choosing the layers for {self._step(lossy).name}"):
                base_db = self._best.accuracy.sqnr_db
                fit = fitter.fit(base, base_db, lossy, self._layers, aim_db, size_weight)
            if fit is None:
                reason = f"too few layers could be quantised with {thresholds.describe()}"
                return replace(self._step(lossy), outcome="inaccurate", reason=reason)
            lossy = fit.rewrites
            step = self._step([*exact, *lossy])
            model = self._candidates.make(with_rewrites(base, lossy), f"with {step.name}")
            step = self._measured(step, model)
            if (margin_db := fitter.margin_db(model.recipe, model.outputs)) >= 0:
                comparison = self._compare(model)
                if exact and not self._clearly_pays(lossy, model, comparison):
                    return None
                return self._decide(step, model, comparison, is_exact=False)
            self._candidates.discard(model.recipe)
            aim_db = fit.margin_db + min(-margin_db, 10.0) + _MARGIN_DB
        misses = thresholds.misses(model.accuracy) or ["too near the bounds to rely on"]
        return replace(step, outcome="inaccurate", reason=misses[0])

    def _that_change(self, base: Recipe, lossy: Sequence[Rewrite]) -> Sequence[Rewrite]:
        chosen: list[Rewrite] = []
        for rewrite in map(self._fitter.calibrated, lossy):
            if self._changes(with_rewrites(base, chosen), rewrite):
                chosen.append(rewrite)
        return chosen

    def _is_exact_in_simulation(self, recipe: Recipe) -> bool:
        outputs = self._fitter.simulate(recipe, self._fitter.fitted_sequences())
        return not self._exactness().misses(self._reference.judge(outputs, Thresholds()))

    def _clearly_pays(self, lossy: Sequence[Rewrite], model: Candidate, times: Comparison) -> bool:
        """On some processors int8 is slower than float, and exact rewrites could hide that."""
        kinds = [rewrite.speeds_up for rewrite in lossy if rewrite.speeds_up]
        if not kinds:
            return True
        before, after = (
            sum(each.diagnosis.shares.get(kind, 0.0) for kind in kinds)
            for each in (self._best, model)
        )
        return after * (1 + times.change.percent / 100) < _CLEARLY_PAYS * before

    def _compare(self, model: Candidate) -> Comparison:
        return self._runner.compare(self._best.workload, model.workload)

    def _decide(self, step: Step, model: Candidate, times: Comparison, *, is_exact: bool) -> Step:
        sizes = self._best.size_bytes, model.size_bytes
        is_kept, reason = decide(times, sizes, self._goal, is_exact=is_exact)
        if is_kept:
            self._best = model
        outcome: Outcome = "kept" if is_kept else "not faster"
        return replace(step, outcome=outcome, reason=reason, comparison=times)

    def _step(self, rewrites: Sequence[Rewrite]) -> Step:
        names = {rewrite.call.name for rewrite in rewrites}
        rules = {rule for rule, name in REWRITES.items() if name in names}
        if any(rewrite.speeds_up for rewrite in rewrites):
            rules.add("float-arithmetic")
        finding = next((rule for rule in self._plain.diagnosis.findings if rule in rules), None)
        name = ", ".join(rewrite.name for rewrite in rewrites)
        return Step(name, "failed", tuple(rewrite.call for rewrite in rewrites), finding)

    def _measured(self, step: Step, model: Candidate) -> Step:
        return replace(step, accuracy=model.accuracy, size_bytes=model.size_bytes)

    def _record(self, step: Step) -> None:
        self._steps.append(step)
        note(wording.step_line(step))

    def _against_plain(self) -> Comparison | None:
        """Gains are measured again, since the product of several would add their noise up."""
        kept = [step for step in self._steps if step.outcome == "kept"]
        if len(kept) < 2:
            return kept[0].comparison if kept else None
        return self._runner.compare(self._plain.workload, self._best.workload)

    def _result(self) -> Tuning:
        best, fitter, goal = self._best, self._fitter, self._goal
        held_out = {sample.name for sample in fitter.held_out}
        notes = list(wording.state_notes(self._reference, goal, is_quantised(best.recipe)))
        if is_quantised(best.recipe):
            notes += wording.sample_notes(fitter, self._why_not_real, self._layers)
        return Tuning(
            device=self._runner.device.name,
            goal=goal,
            samples=tuple(self._runner.samples),
            plain_accuracy=self._plain.accuracy,
            plain_size_bytes=self._plain.size_bytes,
            steps=tuple(self._steps),
            recipe=best.recipe,
            comparison=self._against_plain(),
            accuracy=best.accuracy,
            held_out=tuple(fitter.held_out),
            held_out_accuracy=(
                self._reference.judge(best.outputs, Thresholds(), held_out) if held_out else None
            ),
            size_bytes=best.size_bytes,
            weights=self._pytorch.weights(self._export, best.recipe),
            has_record=best.workload.model.with_suffix(".etrecord").exists(),
            notes=tuple(notes),
            plain_lowering_s=self._plain_lowering_s,
            total_s=time.monotonic() - self._started,
        )
