"""Inputs and outputs as a job spells them. Tensors' bytes lie one after the other in a file.

The forms are `tensor DTYPE SIZE...`, `int N`, `bool 0|1`, `string TEXT`, `none` and `double BITS`,
as bits because each language spells infinity its own way.
"""

import struct
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np

from etprof._base.files import atomic_path
from etprof._measure.arrays import TensorData, storage_type
from etprof._measure.script import Reply
from etprof._measure.steps import spaced
from etprof._measure.workload import Input
from etprof._model.tensors import DTYPES, TensorInfo

#: None stands for what is no number that NumPy has.
Outputs = tuple[TensorData | None, ...]

_DTYPE_CODES = {name: code for code, name in DTYPES.items()}


def write_inputs(inputs: Sequence[Input], tensors: Path) -> tuple[str, ...]:
    with atomic_path(tensors) as temporary, temporary.open("wb") as file:
        file.writelines(value.to_bytes() for value in inputs if isinstance(value, TensorData))
    return tuple(map(_spell, inputs))


def read_outputs(reply: Reply) -> Outputs:
    with reply.file("tensors").open("rb") as file:
        return tuple(_read(text, file) for text in reply.fields.get("values", []))


def _spell(value: Input) -> str:
    if isinstance(value, TensorData):
        return f"tensor {spaced([_DTYPE_CODES[value.dtype], *value.values.shape])}"
    if isinstance(value, float):
        return f"double {struct.unpack('q', struct.pack('d', value))[0]}"
    if isinstance(value, int):
        return f"{'bool' if isinstance(value, bool) else 'int'} {value:d}"
    return "none" if value is None else f"string {value}"


def _read(text: str, tensors: BinaryIO) -> TensorData | None:
    kind, *words = text.split()
    numbers = list(map(int, words))
    if kind == "tensor":
        dtype, shape = DTYPES.get(numbers[0], "unknown"), tuple(numbers[1:])
        data = tensors.read(TensorInfo(dtype, shape).nbytes)
        return None if storage_type(dtype) is None else TensorData.from_bytes(dtype, shape, data)
    if kind == "none":
        return None
    bits = np.array(numbers[0], np.int64)
    if kind == "double":
        return TensorData("float64", bits.view(np.float64))
    return TensorData("bool", bits != 0) if kind == "bool" else TensorData("int64", bits)
