"""Opening users' exports and their samples."""

import logging
import os
import re
import zipfile
from contextlib import suppress
from importlib import import_module
from logging.handlers import BufferingHandler
from pathlib import Path

import torch
from executorch.exir.serde.export_serialize import SerializedArtifact
from executorch.exir.serde.serialize import deserialize
from torch.export import ExportedProgram

from etprof._base.errors import EtprofError
from etprof._measure.arrays import read_arrays, runs_of
from etprof._pytorch.export_file import RECORDED_PROGRAM, export_kind
from etprof._pytorch.rewriting.graphs import Runs, Sample

_MAX_INPUTS = 100_000
_MAX_MESSAGE = 400
#: In the JSON of a pytree's layout, which is a string within the graph's JSON.
_CONTAINER = re.compile(rb'\\"type\\": \\"(\w[\w.]*)\.\w+\\"')


def load(path: str | os.PathLike[str]) -> ExportedProgram:
    """Open a .pt2 from `torch.export.save`, or the exported program in an ETRecord.

    Both hold pickles, which can run any code: open only files that you trust.
    """
    kind = export_kind(Path(path))
    with zipfile.ZipFile(path) as archive:
        _import_containers(archive)
        if kind == "etrecord":
            return deserialize(SerializedArtifact(*map(archive.read, RECORDED_PROGRAM)))
    with Path(path).open("rb") as file:
        return torch.export.load(file)


def open_export(path: str) -> ExportedProgram:
    """As `load`, with one clear error for a file that PyTorch cannot open."""
    # torch.export.load logs the cause, and raises an error that only points to the log.
    logged = BufferingHandler(capacity=1000)
    logging.getLogger("torch.export").addHandler(logged)
    try:
        return load(path)
    except EtprofError:
        raise
    except Exception as error:
        causes = [record.exc_info[1] for record in logged.buffer if record.exc_info]
        raise EtprofError(
            f"{path}: PyTorch cannot open it ({summary(next(filter(None, causes), error))}). "
            "Name the Python that exported it with --python, or export it again."
        ) from None
    finally:
        logging.getLogger("torch.export").removeHandler(logged)


def summary(error: BaseException) -> str:
    """ExecuTorch wraps an error in others, which only say which pass was running."""
    while error.__cause__:
        error = error.__cause__
    return f"{type(error).__name__}: {' '.join(str(error).split())}"[:_MAX_MESSAGE]


def _import_containers(archive: zipfile.ZipFile) -> None:
    """A class that the model takes or returns, such as transformers' ModelOutput, is known to
    PyTorch only once its module is imported."""
    for name in archive.namelist():
        if name == RECORDED_PROGRAM[0] or name.endswith("/models/model.json"):
            for module in set(_CONTAINER.findall(archive.read(name))):
                with suppress(ImportError):  # PyTorch then says which class it lacks
                    import_module(module.decode())


def read_inputs(path: str | os.PathLike[str]) -> Sample | Runs:
    """One sample, from an .npz of arrays named input0, input1, ...

    A folder of such files gives a sequence of runs, for a model with state.
    """
    if Path(path).is_dir():
        return Runs(map(read_inputs, runs_of(Path(path))))
    arrays = read_arrays(Path(path), "input")
    return [arrays.get(index) for index in range(min(max(arrays) + 1, _MAX_INPUTS))]
