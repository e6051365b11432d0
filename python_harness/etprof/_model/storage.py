"""Where a .pte or a .ptd keeps its weights. The weights themselves are not read here."""

import mmap
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

from etprof._base.errors import EtprofError
from etprof._base.filetypes import HEAD_BYTES, FileType, sniff
from etprof._base.flatbuffer import Buffer, Damaged, Table
from etprof._model import program_slots as slots
from etprof._model.tensors import TensorInfo

#: The most bytes of a model's structure that are read. Its weights do not count.
MAX_STRUCTURE_BYTES = 64 << 20
#: Who uses a weight, if no backend does.
KERNELS, STATE = "kernels", "initial state"

# Each file's extended header: its mark, and where it says that the segments start.
_HEADER_AT = slice(8, 12)
_MODEL_HEADER, _DATA_HEADER = (b"eh00", 24), (b"FH01", 32)

Item = TypeVar("Item")


class Span(NamedTuple):
    start: int
    size: int


@dataclass(frozen=True)
class Weight:
    """Constant data that a method uses. Methods that share it have equal `place`s."""

    user: str  #: a backend, KERNELS or STATE
    size: int
    #: Its offset in the .pte, or else its key in a .ptd.
    place: int | str
    tensor: TensorInfo | None = None  #: None for what only its backend can read


class ModelFile(Buffer):
    def __init__(self, data: bytes | mmap.mmap) -> None:
        super().__init__(data)
        self._budget = min(self._budget, MAX_STRUCTURE_BYTES)
        root = self.root()
        self._segments = _segments(self, root.tables(slots.Program.segments), _MODEL_HEADER)
        self._inline_blobs = [
            Span(*entry.span(slots.BackendDelegateInlineData.data))
            for entry in root.tables(slots.Program.backend_delegate_data)
        ]
        #: What backends stored under a key.
        self.named = _named(root.tables(slots.Program.named_data), self._segments)
        self._initial_states = [
            self._starts(table) for table in root.tables(slots.Program.mutable_data_segments)
        ]
        inline = [
            e.span(slots.Buffer.storage)[0] for e in root.tables(slots.Program.constant_buffer)
        ]
        #: Its constants are inside the FlatBuffer, a layout that the runtime no longer loads.
        self.too_old = len(inline) > 1
        self._constants = self._starts(root.table(slots.Program.constant_segment)) or inline

    def blob(self, delegate: Table) -> Span:
        """A delegate's blob lies in the FlatBuffer or in a segment after it."""
        reference = required(delegate, slots.BackendDelegate.processed)
        fields = slots.BackendDelegateDataReference
        spans = self._segments if reference.scalar(fields.location, "B") else self._inline_blobs
        return item(spans, reference.scalar(fields.index, "I"))

    def constant(self, index: int) -> int:
        return item(self._constants, index)

    def initial_state(self, segment: int, index: int) -> int:
        return item(item(self._initial_states, segment), index)

    def place_of(self, key: str) -> int | str:
        return self.named[key].start if key in self.named else key

    def _starts(self, subsegments: Table | None) -> list[int]:
        offsets = subsegments.scalars(slots.SubsegmentOffsets.offsets, "Q") if subsegments else ()
        # The first entry is a placeholder, which needs no segment.
        if subsegments is None or len(offsets) < 2:
            return []
        index = subsegments.scalar(slots.SubsegmentOffsets.segment_index, "I")
        return [item(self._segments, index).start + offset for offset in offsets]


@contextmanager
def mapped(path: Path, what: str) -> Iterator[bytes | mmap.mmap]:
    """A file's bytes, of which only those that are used get read."""
    try:
        with path.open("rb") as file:
            if os.fstat(file.fileno()).st_size == 0:
                yield b""
                return
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                yield data
    except OSError as error:
        raise EtprofError(
            f"{path}: cannot read the {what}: {error.strerror}. Check the path."
        ) from None


def check_format(data: bytes | mmap.mmap, ours: bytes, path: Path, what: str) -> None:
    """Refuse another version of the format. The file's identifier ends in its version."""
    if (theirs := data[4:8]) != ours:
        age, fix = ("old", "Export it again") if theirs < ours else ("new", "Upgrade etprof")
        raise EtprofError(
            f"{path}: the {what} is too {age}: its format is {theirs.decode()}, and this reads "
            f"{ours.decode()}. {fix}."
        )


def read_data_index(path: Path) -> dict[str, Span]:
    """Where each weight of a .ptd lies, by its key. Raises EtprofError."""
    with mapped(path, "weights") as data:
        if sniff(data[:HEAD_BYTES]) is not FileType.WEIGHTS:
            raise EtprofError(
                f"{path}: not a .ptd file of weights. Give the one that the export made."
            )
        check_format(data, b"FT01", path, "weights file")
        try:
            root = (file := Buffer(data)).root()
            segments = _segments(file, root.tables(slots.FlatTensor.segments), _DATA_HEADER)
            return _named(root.tables(slots.FlatTensor.named_data), segments)
        except Damaged as error:
            raise EtprofError(
                f"{path}: the weights are cut or damaged: {error}. Copy or export them again."
            ) from None


def required(parent: Table, slot: int) -> Table:
    table = parent.table(slot)
    if table is None:
        raise Damaged("a table is missing")
    return table


def item(items: Sequence[Item], index: int) -> Item:
    if not 0 <= index < len(items):
        raise Damaged("an index is out of range")
    return items[index]


def _segments(file: Buffer, tables: list[Table], header: tuple[bytes, int]) -> list[Span]:
    mark, base_at = header
    base = file.unpack("Q", base_at)[0] if file.data[_HEADER_AT] == mark else 0
    fields = slots.DataSegment
    spans = [Span(base + t.scalar(fields.offset, "Q"), t.scalar(fields.size, "Q")) for t in tables]
    for span in spans:
        file.check(*span)
    return spans


def _named(entries: list[Table], segments: list[Span]) -> dict[str, Span]:
    fields = slots.NamedData
    return {
        entry.string(fields.key) or "": item(segments, entry.scalar(fields.segment_index, "I"))
        for entry in entries
    }
