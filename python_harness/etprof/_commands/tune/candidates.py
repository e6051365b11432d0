"""Lowered models, and their outputs on the device."""

from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path

from etprof._analysis.accuracy.agreement import Accuracy
from etprof._analysis.accuracy.thresholds import Thresholds
from etprof._base.console import progress
from etprof._measure.sample_runner import Diagnosis, SampleRunner
from etprof._measure.workload import Workload
from etprof._pytorch.link import PyTorch
from etprof._pytorch.recipe import Recipe
from etprof._pytorch.reference import Outputs, Reference


@dataclass(frozen=True)
class Candidate:
    runner: SampleRunner
    recipe: Recipe
    workload: Workload
    outputs: Outputs
    accuracy: Accuracy
    size_bytes: int

    @cached_property
    def diagnosis(self) -> Diagnosis:
        with progress("Profiling it"):
            return self.runner.diagnose(self.workload)


class Candidates:
    """A recipe is lowered once. Its files stay, here and on the device, until `keep_only`."""

    def __init__(
        self,
        pytorch: PyTorch,
        runner: SampleRunner,
        export: Path,
        reference: Reference,
        thresholds: Thresholds,
    ) -> None:
        self._pytorch, self._runner, self._export = pytorch, runner, export
        self._reference, self._thresholds = reference, thresholds
        self._numbers = count()
        self._files: dict[Recipe, Path] = {}

    def lower(self, recipe: Recipe, name: str) -> Path:
        if recipe not in self._files:
            model = self._runner.scratch / f"step{next(self._numbers)}.pte"
            with progress(f"Lowering {name}"):
                self._pytorch.lower(self._export, recipe, model)
            self._files[recipe] = model
        return self._files[recipe]

    def make(self, recipe: Recipe, name: str) -> Candidate:
        model = self.lower(recipe, name)
        workload, sequences = self._runner.load(model), self._reference.sequences
        with progress("Checking its outputs"):
            outputs = self._reference.by_sample(
                sequences, self._runner.outputs(workload, sequences)
            )
        accuracy = self._reference.judge(outputs, self._thresholds)
        return Candidate(self._runner, recipe, workload, outputs, accuracy, model.stat().st_size)

    def discard(self, recipe: Recipe) -> None:
        """An ETRecord holds the weights twice more, so a large model's would fill the disk."""
        self._runner.discard(self._files.pop(recipe))

    def keep_only(self, *recipes: Recipe) -> None:
        for recipe in self._files.keys() - set(recipes):
            self.discard(recipe)

    def clear_device(self) -> None:
        for model in self._files.values():
            self._runner.device.unstage(model)
