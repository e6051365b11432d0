"""The structure of a .pte (ExecuTorch's schema/program.fbs). Weights are never read."""

import mmap
import os
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from etprof._errors import EtprofError
from etprof._flatbuffer import Buffer, Damaged, Table
from etprof._model import xnnpack_graph
from etprof._model.tensors import TensorInfo
from etprof._model.xnnpack_graph import required

#: What may be read of a model, which is its structure without its weights.
MAX_STRUCTURE_BYTES = 64 << 20

_FINGERPRINT_SPAN = 128 << 10
_VALUE_KINDS = (
    "none", "none", "int", "bool", "double", "tensor", "string", "int list", "double list",
    "bool list", "tensor list", "optional tensor list",
)  # fmt: skip
_SCALARS: dict[str, Callable[[Table], bool | int | float | str]] = {
    "int": lambda fields: fields.scalar(0, "q"),
    "bool": lambda fields: fields.scalar(0, "B") != 0,
    "double": lambda fields: fields.scalar(0, "d", 0.0),
    "string": lambda fields: fields.string(0) or "",
}
_CALLS = {1: "kernel", 2: "delegate", 3: "move", 4: "jump", 5: "free"}
#: By ScalarType code.
DTYPES = {
    0: "uint8", 1: "int8", 2: "int16", 3: "int32", 4: "int64", 5: "float16", 6: "float32",
    7: "float64", 11: "bool", 12: "qint8", 13: "quint8", 14: "qint32", 15: "bfloat16",
    16: "quint4x2", 17: "quint2x4", 22: "bits16", 23: "float8_e5m2", 24: "float8_e4m3fn",
    25: "float8_e5m2fnuz", 26: "float8_e4m3fnuz", 27: "uint16", 28: "uint32", 29: "uint64",
}  # fmt: skip

Item = TypeVar("Item")


@dataclass(frozen=True)
class Value:
    """An input or output of a method, or an argument of an instruction."""

    kind: str  #: "tensor", "int", "bool", "double", "string", "none" or one of the lists
    tensor: TensorInfo | None = None
    scalar: bool | int | float | str | None = None  #: the value that the export saw
    members: tuple[int, ...] = ()  #: of a list of tensors: their places among the method's values


@dataclass(frozen=True)
class Instruction:
    call: str  #: "kernel", "delegate", "move", "jump" or "free"
    name: str = ""  #: an operator, such as "aten::add.out", or a backend
    inputs: tuple[TensorInfo, ...] = ()  #: all its tensors, for a backend other than XNNPACK
    outputs: tuple[TensorInfo, ...] = ()
    graph: xnnpack_graph.Graph | None = None
    transposed: bool = False  #: of a convolution


@dataclass(frozen=True)
class Method:
    name: str
    inputs: tuple[Value, ...]
    outputs: tuple[Value, ...]
    instructions: tuple[Instruction, ...]


@dataclass(frozen=True)
class Program:
    path: Path
    fingerprint: str  #: as docs/trace-format.md defines it
    methods: dict[str, Method]


def read_program(path: Path) -> Program:
    """Read a .pte, or raise EtprofError."""
    try:
        with path.open("rb") as file:
            if os.fstat(file.fileno()).st_size == 0:
                return parse_program(b"", path)
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                return parse_program(data, path)
    except OSError as error:
        raise EtprofError(
            f"{path}: cannot read the model: {error.strerror}. Check the path."
        ) from None


def parse_program(data: bytes | mmap.mmap, path: Path) -> Program:
    if data[4:8] != b"ET12":
        raise EtprofError(f"{path}: {_describe_stranger(data[:12])}. Give the model's .pte file.")
    try:
        file = _ModelFile(data)
        methods = [_read_method(plan, file) for plan in file.root().tables(1)]
    except Damaged as error:
        raise EtprofError(
            f"{path}: the model is cut or damaged: {error}. Copy or export it again."
        ) from None
    return Program(path, _fingerprint(data), {method.name: method for method in methods})


def _describe_stranger(head: bytes) -> str:
    if not head:
        return "the file is empty"
    if head[4:8] == b"FT01":
        return "this is a .ptd file of weights, not a model"
    if b"ED00" in (head[4:8], head[8:12]):
        return "this is a trace, not a model"
    if head.startswith(b"PK"):
        return "this is a zip, such as an ETRecord or a checkpoint, not a model"
    return "not an ExecuTorch model: it lacks the identifier ET12"


def _fingerprint(data: bytes | mmap.mmap) -> str:
    span = _FINGERPRINT_SPAN
    covered = data[:] if len(data) <= 2 * span else data[:span] + data[-span:]
    return f"{zlib.crc32(covered):08x}{len(data) & 0xFFFFFFFF:08x}"


def _item(items: Sequence[Item], index: int) -> Item:
    if not 0 <= index < len(items):
        raise Damaged("an index is out of range")
    return items[index]


class _ModelFile(Buffer):
    def __init__(self, data: bytes | mmap.mmap) -> None:
        super().__init__(data)
        self._budget = min(self._budget, MAX_STRUCTURE_BYTES)
        base = self.unpack("Q", 24)[0] if data[8:12] == b"eh00" else 0
        root = self.root()
        self._inline_starts = [entry.span(0)[0] for entry in root.tables(3)]
        self._segment_starts = []
        for segment in root.tables(4):
            start = base + segment.scalar(0, "Q")
            self.check(start, segment.scalar(1, "Q"))
            self._segment_starts.append(start)

    def blob_start(self, delegate: Table) -> int:
        """A delegate's blob lies in the FlatBuffer or in a segment after it."""
        reference = required(delegate, 1)
        starts = self._segment_starts if reference.scalar(0, "B") else self._inline_starts
        return _item(starts, reference.scalar(1, "I"))


def _read_method(plan: Table, file: _ModelFile) -> Method:
    values = [_read_value(value) for value in plan.tables(2)]
    operators = [".".join(filter(None, (op.string(0), op.string(1)))) for op in plan.tables(6)]
    delegates = plan.tables(7)

    def members(ids: Sequence[int]) -> list[int]:
        """Unpack lists of tensors, where -1 stands for None."""
        found = []
        for index in ids:
            held = _item(values, index).members or (index,)
            file.charge(4 * len(held))
            found += [member for member in held if member != -1]
        return found

    def tensors(ids: Sequence[int]) -> tuple[TensorInfo, ...]:
        return tuple(filter(None, (_item(values, index).tensor for index in ids)))

    def read_instruction(instruction: Table) -> Instruction:
        call = _CALLS.get(instruction.scalar(0, "B"), "unknown")
        if call not in ("kernel", "delegate"):
            return Instruction(call)
        fields = required(instruction, 1)
        target, arguments = fields.scalar(0, "i"), fields.scalars(1, "i")
        if call == "kernel":
            # The last argument is the result, which repeats the `out` arguments before it.
            results, inputs = members(arguments[-1:]), members(arguments[:-1])
            if inputs[-len(results) :] == results != inputs:
                inputs = inputs[: -len(results)]
            name = _item(operators, target)
            flags = arguments[6:7] if name == "aten::convolution.out" else ()
            transposed = any(_item(values, flag).scalar for flag in flags)
            return Instruction(call, name, tensors(inputs), tensors(results), None, transposed)
        delegate, passed = _item(delegates, target), tensors(members(arguments))
        backend, graph = delegate.string(0) or "", None
        if backend == xnnpack_graph.BACKEND:
            dynamic = any(tensor.dynamic for tensor in passed)
            graph = xnnpack_graph.read_graph(file, file.blob_start(delegate), dynamic)
        split = len(passed) - (graph.output_count if graph else 0)
        return Instruction(call, backend, passed[:split], passed[split:], graph)

    return Method(
        plan.string(0) or "",
        tuple(_item(values, index) for index in plan.scalars(3, "i")),
        tuple(_item(values, index) for index in plan.scalars(4, "i")),
        # The exporter writes exactly one chain.
        tuple(read_instruction(step) for chain in plan.tables(5)[:1] for step in chain.tables(2)),
    )


def _read_value(value: Table) -> Value:
    variant = value.scalar(0, "B")
    kind = _VALUE_KINDS[variant] if variant < len(_VALUE_KINDS) else "unknown"
    if kind.endswith("tensor list"):
        return Value(kind, members=required(value, 1).scalars(0, "i"))
    if kind in _SCALARS:
        return Value(kind, scalar=_SCALARS[kind](required(value, 1)))
    if kind != "tensor":
        return Value(kind)
    fields = required(value, 1)
    code, shape, order = fields.scalar(0, "b"), fields.scalars(2, "i"), fields.scalars(3, "B")
    too_deep = len(shape) > xnnpack_graph.MAX_RANK
    if too_deep or min(shape, default=0) < 0 or sorted(order) != list(range(len(shape))):
        raise Damaged("a tensor has an impossible shape")
    dtype = DTYPES.get(code, f"type{code}")
    return Value(kind, TensorInfo(dtype, shape, dynamic=fields.scalar(8, "B") != 0))
