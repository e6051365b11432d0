"""The runs that a model is checked on. Each sample starts from a freshly loaded model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import mkdtemp

import numpy as np

from etprof._measure.arrays import Array, read_arrays, runs_of

MADE_UP_NAME, MADE_UP_RUNS = "the samples in a row", 32


@dataclass(frozen=True)
class SampleRuns:
    name: str
    files: tuple[Path, ...]  #: the inputs of each run, in order
    made_up: bool = False
    advances: tuple[int, ...] = ()  #: the inputs that were counted up, as cache positions

    def shortened(self) -> "SampleRuns | None":
        """The first half, for a model whose cache the whole overran. One run is no sequence."""
        half = len(self.files) // 2
        return replace(self, files=self.files[:half]) if half > 1 else None


def as_given(samples: Sequence[Path]) -> list[SampleRuns]:
    return [SampleRuns(sample.name, tuple(runs_of(sample))) for sample in samples]


def made_up_sequence(
    samples: Sequence[Path], scratch: Path, runs: int = MADE_UP_RUNS
) -> SampleRuns:
    """A sequence that goes round single samples, for a model with state that was given none.

    A cache fills only if its position moves on, so an input that looks like one is counted up.
    """
    arrays = [read_arrays(sample, "input") for sample in samples[:runs]]
    positions = tuple(index for index in arrays[0] if _is_position(index, arrays))
    files = [samples[run % len(arrays)] for run in range(runs)]
    if positions:
        folder = Path(mkdtemp(dir=scratch))
        for run in range(runs):
            inputs = dict(arrays[run % len(arrays)])
            inputs |= {index: inputs[index] + run * inputs[index].size for index in positions}
            files[run] = folder / f"{run}.npz"
            np.savez(files[run], **{f"input{n}": array for n, array in inputs.items()})  # type: ignore[arg-type]
    return SampleRuns(MADE_UP_NAME, tuple(files), made_up=True, advances=positions)


def _is_position(index: int, samples: Sequence[Mapping[int, Array]]) -> bool:
    """It counts up from 0 and is the same in every sample, beside at least one other input."""
    first = samples[0][index]
    return (
        len(samples[0]) > 1
        and first.dtype.kind == "i"
        and first.itemsize >= 4
        and first.size > 0
        and np.array_equal(first.ravel(), np.arange(first.size))
        and all(np.array_equal(sample.get(index, ()), first) for sample in samples)
    )
