"""Users' exports: opening them, and lowering them to a .pte."""

import os
import re
import zipfile
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import EdgeCompileConfig, to_edge_transform_and_lower
from executorch.exir.serde.export_serialize import SerializedArtifact
from executorch.exir.serde.serialize import deserialize
from torch.export import ExportedProgram

from etprof._base.files import atomic_path
from etprof._measure.arrays import read_arrays
from etprof._pytorch.export_file import RECORDED_PROGRAM, export_kind
from etprof._pytorch.rewriting.graphs import Sample

_MAX_INPUTS = 100_000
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


def _import_containers(archive: zipfile.ZipFile) -> None:
    """A class that the model takes or returns, such as transformers' ModelOutput, is known to
    PyTorch only once its module is imported."""
    for name in archive.namelist():
        if name == RECORDED_PROGRAM[0] or name.endswith("/models/model.json"):
            for module in set(_CONTAINER.findall(archive.read(name))):
                with suppress(ImportError):  # PyTorch then says which class it lacks
                    import_module(module.decode())


def read_inputs(path: str | os.PathLike[str]) -> Sample:
    """One sample, from an .npz of arrays named input0, input1, ..."""
    arrays = read_arrays(Path(path), "input")
    return [arrays.get(index) for index in range(min(max(arrays) + 1, _MAX_INPUTS))]


def lower(program: ExportedProgram, path: str | os.PathLike[str]) -> None:
    """Lower with XNNPACK to the .pte at `path`, and write its ETRecord beside it."""
    with torch.no_grad():  # or ExecuTorch fails on a buffer that is given a layer's result
        lowered = to_edge_transform_and_lower(
            program,
            partitioner=[XnnpackPartitioner()],
            compile_config=EdgeCompileConfig(_check_ir_validity=False),
            generate_etrecord=True,
        ).to_executorch()
    model = Path(path)
    with atomic_path(model) as pte, atomic_path(model.with_suffix(".etrecord")) as record:
        lowered.get_etrecord().save(record)
        with pte.open("wb") as file:
            lowered.write_to_file(file)
