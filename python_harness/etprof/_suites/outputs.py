"""Checking a model's outputs against the expected ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from etprof._errors import EtprofError
from etprof._jobs.arrays import Array, TensorData, read_values, storage_type
from etprof._model.program import CompiledMethod

#: (rtol, atol) by the output's dtype: a few roundings' worth. Integers must be equal.
_TOLERANCES = {
    "float64": (1e-4, 1e-5),
    "float32": (1e-4, 1e-5),
    "float16": (2e-3, 1e-3),
    "bfloat16": (1.6e-2, 1e-2),
    **dict.fromkeys(("float8_e4m3fn", "float8_e4m3fnuz"), (0.125, 2e-3)),
    **dict.fromkeys(("float8_e5m2", "float8_e5m2fnuz"), (0.25, 2e-5)),
}


@dataclass(frozen=True)
class Expectation:
    arrays: dict[int, Array]  #: by position; other outputs are not checked
    rtol: float | None
    atol: float | None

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
        is_float = actual.dtype.kind == "f"
        # A relative tolerance for scores must not excuse a wrong class or token.
        rtol = self.rtol if self.rtol is not None and is_float else rtol
        atol = self.atol if self.atol is not None else atol
        with np.errstate(all="ignore"):
            got, wanted = actual.astype(np.float64), expected.astype(np.float64)
            if is_float or atol >= 1:
                wrong = ~np.isclose(got, wanted, rtol, atol, equal_nan=True)
            else:
                wrong = actual != expected  # a float64 does not hold every int64
            errors = np.where(wrong, np.nan_to_num(np.abs(got - wanted), nan=np.inf), -1)
        if not wrong.any():
            return None
        worst = np.unravel_index(errors.argmax(), actual.shape)
        return (
            f"is wrong in {wrong.sum():,} of {wrong.size:,} elements (rtol {rtol:g}, atol "
            f"{atol:g}); at {list(map(int, worst))} it is {actual[worst]!s}, "
            f"not {expected[worst]!s}"
        )


def load_expectation(
    path: Path, method: CompiledMethod, rtol: float | None, atol: float | None, case: int = 0
) -> Expectation:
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
    return Expectation(arrays, rtol, atol)
