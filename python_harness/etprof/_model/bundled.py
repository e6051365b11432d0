"""A bundled program (.bpte): a .pte with test cases. ExecuTorch's bundled_program_schema.fbs."""

import mmap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from etprof._base.errors import EtprofError
from etprof._base.filetypes import HEAD_BYTES, FileType, sniff
from etprof._base.flatbuffer import Buffer, Damaged, Table
from etprof._model.storage import check_format, mapped, required
from etprof._model.tensors import DTYPES, MAX_RANK, TensorInfo

_SUITES, _PROGRAM = 1, 2
_METHOD, _CASES = 0, 1
_INPUTS, _OUTPUTS = 0, 1
_KIND, _VALUE = 0, 1
_DTYPE, _SIZES, _DATA, _DIM_ORDER = range(4)
_TENSOR = 1
#: The other members of the union, each with the `struct` code and default of its one field.
_SCALARS = {2: ("q", 0), 3: ("?", False), 4: ("d", 0.0)}


class StoredTensor(NamedTuple):
    info: TensorInfo
    dim_order: tuple[int, ...]  #: from the outermost dimension in `data` to the innermost
    data: bytes


Stored = StoredTensor | bool | int | float


class Case(NamedTuple):
    inputs: tuple[Stored, ...]
    outputs: tuple[Stored, ...]


def program_inside(data: bytes | mmap.mmap, path: Path) -> bytes:
    with _opened(data, path) as root:
        start, size = root.span(_PROGRAM)
        return data[start : start + size]


def count_cases(path: Path) -> dict[str, int]:
    """How many test cases each method has. Empty for any file that is not a bundled program."""
    with mapped(path, "model") as data:
        if sniff(data[:HEAD_BYTES]) is not FileType.BUNDLE:
            return {}
        with _opened(data, path) as root:
            counts = {name: suite.span(_CASES, 4)[1] for name, suite in _suites(root).items()}
    return {name: count for name, count in counts.items() if count}


def read_case(path: Path, method: str, index: int) -> Case:
    with mapped(path, "model") as data, _opened(data, path) as root:
        suite = _suites(root).get(method)
        if suite is None or index >= suite.span(_CASES, 4)[1]:
            raise EtprofError(f"{path}: has no test case for {method!r}. Give an .npz file.")
        case = suite.table_at(_CASES, index)
        return Case(*(tuple(map(_value, case.tables(slot))) for slot in (_INPUTS, _OUTPUTS)))


@contextmanager
def _opened(data: bytes | mmap.mmap, path: Path) -> Iterator[Table]:
    check_format(data, b"BP08", path, "bundled program")
    try:
        yield Buffer(data).root()
    except Damaged as error:
        raise EtprofError(
            f"{path}: the bundled program is cut or damaged: {error}. Copy or export it again."
        ) from None


def _suites(root: Table) -> dict[str, Table]:
    return {suite.string(_METHOD) or "": suite for suite in root.tables(_SUITES)}


def _value(value: Table) -> Stored:
    kind, fields = value.scalar(_KIND, "B"), required(value, _VALUE)
    if kind in _SCALARS:
        number: bool | int | float = fields.scalar(0, *_SCALARS[kind])
        return number
    dtype = DTYPES.get(fields.scalar(_DTYPE, "b"))
    if kind != _TENSOR or dtype is None:
        raise Damaged("a test case holds a value of an unknown type")
    info = TensorInfo(dtype, fields.scalars(_SIZES, "i"))
    order, data = fields.scalars(_DIM_ORDER, "B"), fields.blob(_DATA)
    is_shape = len(info.shape) <= MAX_RANK and min(info.shape, default=0) >= 0
    if not is_shape or sorted(order) != [*range(len(info.shape))] or len(data) < info.nbytes:
        raise Damaged("a test case's tensor does not fit its shape")
    # The exporter writes a tensor's whole storage, which may go on after a slice.
    return StoredTensor(info, order, data[: info.nbytes])
