"""Checking a model's outputs against the expected ones."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

import numpy as np

from etprof._analysis.accuracy.agreement import Accuracy, accuracy, agreement
from etprof._analysis.accuracy.metric import Run
from etprof._analysis.accuracy.thresholds import Thresholds
from etprof._analysis.accuracy.wording import describe, describe_worst, details, why_no_verdict
from etprof._base.errors import EtprofError
from etprof._measure.arrays import (
    Array,
    TensorData,
    list_samples,
    read_arrays,
    read_values,
    runs_of,
    storage_type,
)
from etprof._measure.values import Outputs
from etprof._measure.workload import Workload
from etprof._model.program import CompiledMethod

#: (rtol, atol) by the output's dtype: a few roundings' worth. Integers must be equal.
_TOLERANCES = {
    **dict.fromkeys(("float32", "float64", "complex64", "complex128"), (1e-4, 1e-5)),
    "float16": (2e-3, 1e-3),
    "bfloat16": (1.6e-2, 1e-2),
    **dict.fromkeys(("float8_e4m3fn", "float8_e4m3fnuz"), (0.125, 2e-3)),
    **dict.fromkeys(("float8_e5m2", "float8_e5m2fnuz"), (0.25, 2e-5)),
}


@dataclass(frozen=True)
class Checked:
    accuracy: Accuracy
    problems: list[str]
    notes: list[str]


@dataclass(frozen=True)
class Expectation:
    arrays: dict[int, Array]  #: of the first run, by position; other outputs are not checked
    rtol: float | None
    atol: float | None
    thresholds: Thresholds = field(default_factory=Thresholds)
    later_runs: tuple[Path, ...] = ()

    @property
    def has_default_tolerances(self) -> bool:
        return self.rtol is None and self.atol is None and not self.thresholds

    def check(self, runs: Iterable[tuple[str, Outputs]]) -> Checked:
        """Takes each run's sample name and outputs. Thresholds replace the default tolerances."""
        by_element = self.has_default_tolerances or (self.rtol, self.atol) != (None, None)
        expected = chain([self.arrays], (read_arrays(p, "output") for p in self.later_runs))
        wrong: list[tuple[float, str, list[str]]] = []
        checked: set[int] = set()

        def paired() -> Iterator[Run]:
            for (name, outputs), arrays in zip(runs, expected, strict=True):
                checked.update(arrays)
                pairs = [_pair(output, arrays.get(i)) for i, output in enumerate(outputs)]
                if by_element and (found := replace(self, arrays=arrays).differences(outputs)):
                    wrong.append((min(agreement(*pair).score_db for pair in pairs), name, found))
                yield name, [wanted for wanted, _ in pairs], [got for _, got in pairs]

        found = accuracy(paired(), self.thresholds.metric)
        found = replace(found, each=tuple(each for each in found.each if each.output in checked))
        problems = self.thresholds.misses(found)
        if found.never_finite and not problems:
            problems = [why_no_verdict(found)]
        if wrong:
            _, name, sentences = min(wrong)
            if self.later_runs:
                noun = "samples" if found.runs == found.samples else "runs"
                count = f"{len(wrong):,} of {found.runs:,} {noun} are wrong"
                sentences = [f"{count}, and the worst is {name}: {each}" for each in sentences]
            problems += sentences
        notes = [f"Against the expected: {describe_worst(found)}.", *details(found)]
        return Checked(found, problems, notes if self.thresholds else [])

    def differences(self, outputs: Sequence[TensorData | None]) -> list[str]:
        """One sentence for each output that is wrong."""
        found = ((i, self._difference(outputs[i], array)) for i, array in self.arrays.items())
        return [f"output {index} {difference}" for index, difference in found if difference]

    def _difference(self, output: TensorData | None, expected: Array) -> str | None:
        if output is None:
            return "is not a tensor or a number"
        actual = output.values
        if actual.shape != expected.shape:
            return f"has shape {list(actual.shape)}, not the expected {list(expected.shape)}"
        rtol, atol = _TOLERANCES.get(output.dtype, (0.0, 0.0))
        is_float = actual.dtype.kind in "fc"
        # A relative tolerance for scores must not excuse a wrong class or token.
        rtol = self.rtol if self.rtol is not None and is_float else rtol
        atol = self.atol if self.atol is not None else atol
        with np.errstate(all="ignore"):
            got, wanted = _widened(actual), _widened(expected)
            if is_float or atol >= 1:
                wrong = ~np.isclose(got, wanted, rtol, atol, equal_nan=True)
            else:
                wrong = actual != expected  # a float64 does not hold every int64
            errors = np.where(wrong, np.nan_to_num(np.abs(got - wanted), nan=np.inf), -1)
        if not wrong.any():
            return None
        likeness = agreement(*_pair(output, expected))
        how_wrong = "" if likeness.max_error is None else f". It {describe(likeness)}"
        worst = np.unravel_index(errors.argmax(), actual.shape)
        return (
            f"is wrong in {wrong.sum():,} of {wrong.size:,} elements (rtol {rtol:g}, atol "
            f"{atol:g}); at {list(map(int, worst))} it is {actual[worst]!s}, "
            f"not {expected[worst]!s}{how_wrong}"
        )


def _pair(output: TensorData | None, expected: Array | None) -> tuple[Array | None, Array | None]:
    """The reference and the actual values, or neither if the output is not to be checked."""
    if expected is None or output is None:
        return expected, None
    if output.values.dtype.kind in "fc" or output.values.dtype.itemsize <= 2:
        expected = _widened(expected)  # whole numbers are no ids if the model's are not
    return expected, output.values


def _widened(array: Array) -> Array:
    return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)


def load_expectation(
    path: Path, workload: Workload, rtol: float | None, atol: float | None, thresholds: Thresholds
) -> Expectation:
    first, *later = _pair_with_inputs(path, workload)
    for sample in later:
        _read_expected(sample, workload.method, 0)
    arrays = _read_expected(first, workload.method, workload.case)
    return Expectation(arrays, rtol, atol, thresholds, tuple(later))


def _pair_with_inputs(path: Path, workload: Workload) -> list[Path]:
    """The file of expected outputs for each run: the one of the same name."""
    files = list_samples(path)
    if len(files) == 1 and len(workload.samples) <= 1:
        return _runs_like(files[0], workload.samples[0] if workload.samples else None)
    if not workload.samples or files == [path]:
        raise EtprofError(f"{path}: `inputs` and `expected` must both be folders, or both files.")
    by_name = {file.stem: file for file in files}
    if odd := by_name.keys() ^ {sample.stem for sample in workload.samples}:
        raise EtprofError(
            f"{path}: the sample {min(odd)!r} has inputs or expected outputs, but not both. "
            "Give its two files the same name."
        )
    return [run for sample in workload.samples for run in _runs_like(by_name[sample.stem], sample)]


def _runs_like(expected: Path, inputs: Path | None) -> list[Path]:
    runs, wanted = runs_of(expected), len(runs_of(inputs)) if inputs else 1
    if len(runs) != wanted:
        raise EtprofError(
            f"{expected}: holds the outputs of {len(runs):,} run(s), and the inputs are of "
            f"{wanted:,}. Give a file of each for every run."
        )
    return runs


def _read_expected(path: Path, method: CompiledMethod, case: int) -> dict[int, Array]:
    arrays = read_values(path, "output", method.name, case)
    if (last := max(arrays, default=-1)) >= len(method.outputs):
        raise EtprofError(
            f"{path}: holds output{last}, but {method.name} gives {len(method.outputs)} "
            "output(s), counted from output0. Give this model's outputs."
        )
    for index, output in enumerate(method.outputs):
        if output.tensor and storage_type(output.tensor.dtype) is None:
            raise EtprofError(
                f"{path}: output {index} of {method.name} is {output.tensor.dtype}, which NumPy "
                "lacks. Leave `expected` out."
            )
    return arrays
