"""The structure of a .pte (ExecuTorch's schema/program.fbs). Weights are never read."""

import mmap
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from etprof._base.errors import EtprofError
from etprof._base.filetypes import HEAD_BYTES, FileType, sniff
from etprof._base.flatbuffer import Damaged, Table
from etprof._model import program_slots as slots
from etprof._model.bundled import program_inside
from etprof._model.instructions import Instruction, read_instructions
from etprof._model.storage import ModelFile, Span, Weight, check_format, item, mapped
from etprof._model.values import Value, read_value

_IDENTIFIER = b"ET12"
_FINGERPRINT_SPAN = 128 << 10


@dataclass(frozen=True)
class CompiledMethod:
    """A method as the runtime will execute it."""

    name: str
    inputs: tuple[Value, ...]
    outputs: tuple[Value, ...]
    instructions: tuple[Instruction, ...]
    values: tuple[Value, ...]
    #: The sizes of the blocks that are allocated when it is loaded, for its state and results.
    arenas: tuple[int, ...]

    @property
    def planned_bytes(self) -> int:
        return sum(self.arenas)

    @property
    def is_constant(self) -> bool:
        """It only returns values that the export stored, such as an LLM's vocabulary size."""
        return not self.instructions and not self.inputs

    @cached_property
    def weights(self) -> tuple[Weight, ...]:
        """Each once, wherever it is used."""
        own = [value.weight for value in self.values if value.weight]
        held = [weight for step in self.instructions for weight in step.weights]
        return tuple({weight.place: weight for weight in (*own, *held) if weight.size}.values())


@dataclass(frozen=True, eq=False)
class Program:
    path: Path
    fingerprint: str  #: as docs/trace-format.md defines it
    methods: dict[str, CompiledMethod]
    size: int
    named_data: dict[str, Span]  #: what backends stored in it under a key
    too_old: bool  #: for the runtime to load, though it can be read here


def read_program(path: Path) -> Program:
    """Read a .pte, or the one inside a bundled program, or raise EtprofError."""
    with mapped(path, "model") as data:
        return parse_program(data, path)


def parse_program(data: bytes | mmap.mmap, path: Path) -> Program:
    if sniff(data[:HEAD_BYTES]) is FileType.BUNDLE:
        data = program_inside(data, path)
    if (found := sniff(data[:HEAD_BYTES])) is not FileType.MODEL:
        raise EtprofError(f"{path}: {_describe_other_file(found, path)}")
    check_format(data, _IDENTIFIER, path, "model")
    try:
        file = ModelFile(data)
        plans = file.root().tables(slots.Program.execution_plan)
        methods = {method.name: method for method in (_read_method(plan, file) for plan in plans)}
    except Damaged as error:
        raise EtprofError(
            f"{path}: the model is cut or damaged: {error}. Copy or export it again."
        ) from None
    return Program(path, _fingerprint(data), methods, len(data), file.named, file.too_old)


def _describe_other_file(found: FileType, path: Path) -> str:
    if found is FileType.ZIP and path.suffix.lower() == ".pt2":
        return "this is an export, which must first be lowered to a .pte. `etprof tune` does that."
    if found is FileType.EMPTY:
        return "the file is empty. Give the model's .pte file."
    if found is FileType.UNKNOWN:
        return "not an ExecuTorch model: it lacks the identifier ET12. Give the model's .pte file."
    return f"this is {found.value}, not a model. Give the model's .pte file."


def _fingerprint(data: bytes | mmap.mmap) -> str:
    span = _FINGERPRINT_SPAN
    covered = data[:] if len(data) <= 2 * span else data[:span] + data[-span:]
    return f"{zlib.crc32(covered):08x}{len(data) & 0xFFFFFFFF:08x}"


def _read_method(plan: Table, file: ModelFile) -> CompiledMethod:
    fields = slots.ExecutionPlan
    values = tuple(read_value(*entry, file) for entry in enumerate(plan.tables(fields.values)))
    # The first entry is reserved, and the runtime allocates nothing for it.
    arenas = plan.scalars(fields.non_const_buffer_sizes, "q")[1:]
    if min(arenas, default=0) < 0:
        raise Damaged("it plans memory of a negative size")
    return CompiledMethod(
        plan.string(fields.name) or "",
        tuple(item(values, index) for index in plan.scalars(fields.inputs, "i")),
        tuple(item(values, index) for index in plan.scalars(fields.outputs, "i")),
        tuple(read_instructions(plan, values, file)),
        values,
        arenas,
    )
