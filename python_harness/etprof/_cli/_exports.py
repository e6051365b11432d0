"""What the commands that open exports share."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from etprof._devices.setup import Setup
from etprof._errors import EtprofError

if TYPE_CHECKING:
    from etprof._tune.pytorch import PyTorch
    from etprof._tune.rig import Rig

_MAX_SAMPLES = 500

Samples = Annotated[
    Path,
    typer.Option(
        "--inputs",
        metavar="SAMPLES",
        help="Real inputs: an .npz of input0, input1, ..., or a folder of them.",
    ),
]


def read_samples(inputs: Path) -> list[Path]:
    """Each is read once here, so that a bad one is found before PyTorch starts."""
    from etprof._jobs.arrays import list_samples, read_arrays

    samples = list_samples(inputs)
    if len(samples) > _MAX_SAMPLES:
        raise EtprofError(
            f"{inputs}: holds {len(samples):,} samples, and the limit is {_MAX_SAMPLES}, since "
            "every step runs them all. Give a folder of fewer."
        )
    for sample in samples:
        read_arrays(sample, "input")
    return samples


@contextmanager
def pytorch_and_rig(
    purpose: str,
    samples: list[Path],
    device: str | None,
    setup: Setup,
    *,
    clean_up: bool,
    threads: int = 0,
    time_limit_s: float | None = None,
) -> Iterator[tuple["PyTorch", "Rig"]]:
    from etprof._devices.select import select_device, using
    from etprof._torch_python import require_torch_python
    from etprof._tune.pytorch import PyTorch
    from etprof._tune.rig import Rig

    python = require_torch_python(setup.python, purpose)
    with (
        using(select_device(device, setup), clean_up=clean_up) as chosen,
        TemporaryDirectory(prefix="etprof-") as scratch,
        closing(PyTorch(python)) as pytorch,
    ):
        chosen.prepare()
        yield pytorch, Rig(chosen, samples, threads, time_limit_s, Path(scratch))
