"""What the commands that open exports share."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from etprof._base.errors import EtprofError
from etprof._base.quantities import BYTES, quantity
from etprof._devices.setup import Setup

if TYPE_CHECKING:
    from etprof._measure.sample_runner import SampleRunner
    from etprof._pytorch.link import PyTorch

_MAX_SAMPLES = 500

Samples = Annotated[
    Path | None,
    typer.Option(
        "--inputs",
        metavar="SAMPLES",
        help="Real inputs: an .npz of input0, input1, ..., or a folder of them. For a model with "
        "state, a folder with a subfolder for each sequence of runs.",
    ),
]


def read_size(text: str) -> int:
    if size := int(quantity(text, BYTES) or 0):
        return size
    raise typer.BadParameter("give a size with its unit, such as 100MiB, 1.5GB or 500KB.")


MaxSize = Annotated[
    int | None,
    typer.Option(
        "--max-size",
        metavar="SIZE",
        parser=read_size,
        help="A budget for the model's file, such as 100MiB. Meeting it may cost speed.",
    ),
]


def read_samples(inputs: Path | None) -> list[Path]:
    """Each is read once here, so that a bad one is found before PyTorch starts."""
    from etprof._measure.arrays import list_samples, read_arrays, runs_of

    if inputs is None:
        raise EtprofError("Give real inputs with --inputs, or for a language model give --text.")
    samples = list_samples(inputs)
    if len(samples) > _MAX_SAMPLES:
        raise EtprofError(
            f"{inputs}: holds {len(samples):,} samples, and the limit is {_MAX_SAMPLES}, since "
            "every step runs them all. Give a folder of fewer."
        )
    for sample in samples:
        for run in runs_of(sample):
            read_arrays(run, "input")
    return samples


@contextmanager
def pytorch_and_runner(
    purpose: str,
    samples: list[Path],
    device: str | None,
    setup: Setup,
    *,
    clean_up: bool,
    threads: int = 0,
    time_limit_s: float | None = None,
) -> Iterator[tuple["PyTorch", "SampleRunner"]]:
    from etprof._build.toolchain.torch_python import require_torch_python
    from etprof._devices.select import select_device, using
    from etprof._measure.sample_runner import SampleRunner
    from etprof._pytorch.link import PyTorch

    python = require_torch_python(setup.python, purpose)
    with (
        using(select_device(device, setup), clean_up=clean_up) as chosen,
        TemporaryDirectory(prefix="etprof-") as scratch,
        closing(PyTorch(python)) as pytorch,
    ):
        chosen.prepare()
        yield pytorch, SampleRunner(chosen, samples, threads, time_limit_s, Path(scratch))
