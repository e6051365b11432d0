"""Layers and source lines from an ETRecord. Only its JSON members are read, never its pickles."""

import json
import struct
import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from etprof._base.console import printable
from etprof._base.errors import EtprofError
from etprof._base.filetypes import HEAD_BYTES, FileType, sniff
from etprof._model.record_graph import Node, read_graph
from etprof._model.shape_limits import ShapeLimits, read_shape_limits

MAX_JSON_BYTES = 512 << 20

_GRAPH = "edge_dialect_exported_program"
_DAMAGE = (
    zipfile.BadZipFile, zlib.error, struct.error, EOFError, OSError, RuntimeError,
    ValueError, LookupError, TypeError, AttributeError, OverflowError,
)  # fmt: skip


@dataclass(frozen=True)
class Partition:
    backend: str
    handles_by_event: dict[str, tuple[int, ...]]  #: empty unless the backend declares them


@dataclass(frozen=True)
class ExportedMethod:
    """A method as PyTorch exported it, and which instructions its nodes became."""

    handles: dict[int, tuple[int, ...]]  #: by instruction
    partitions: dict[int, Partition]  #: by instruction
    nodes: dict[int, list[Node]]  #: by debug handle, in the graph's order
    modules: dict[str, str]  #: the class of each layer
    state: tuple[str, ...]  #: the buffers that it changes, in order
    shape_limits: ShapeLimits = field(default_factory=ShapeLimits)

    def nodes_of(self, handles: tuple[int, ...]) -> list[Node]:
        return [node for handle in dict.fromkeys(handles) for node in self.nodes.get(handle, ())]


@dataclass(frozen=True)
class Record:
    path: Path
    methods: dict[str, ExportedMethod]
    #: Before 1.2, ExecuTorch saved the graph of one method only. These are the others.
    without_graph: frozenset[str]


def read_record(path: Path) -> Record:
    """Read an ETRecord, or raise EtprofError."""
    try:
        with path.open("rb") as file:
            return parse_record(file, path)
    except OSError as error:
        raise EtprofError(
            f"{path}: cannot read the ETRecord: {error.strerror or error}. Check the path."
        ) from None


def parse_record(file: BinaryIO, path: Path) -> Record:
    if sniff(file.read(HEAD_BYTES)) is not FileType.ZIP:
        raise EtprofError(
            f"{path}: not an ETRecord, which is a zip. "
            "Give the file that get_etrecord().save() wrote."
        )
    try:
        with zipfile.ZipFile(file) as archive:
            return _read_record(_Members(archive, path), path)
    except _DAMAGE as error:
        raise EtprofError(
            f"{path}: the ETRecord is cut or damaged ({type(error).__name__}: {error!s:.100}). "
            "Copy or export it again."
        ) from None


class _Members:
    def __init__(self, archive: zipfile.ZipFile, path: Path) -> None:
        self._archive, self._path, self._left = archive, path, MAX_JSON_BYTES
        self.names = set(archive.namelist())

    def load(self, name: str) -> Any:
        if name not in self.names:
            raise EtprofError(
                f"{self._path}: not a complete ETRecord: it has no {printable(name)}. "
                "Export with generate_etrecord=True and save get_etrecord() after to_executorch()."
            )
        info = self._archive.getinfo(name)
        # With any other method, `zipfile` may unpack more than it is asked to.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError(f"{name!r} is compressed with another method than deflate")
        self._left -= info.file_size
        if self._left < 0:
            raise EtprofError(
                f"{self._path}: its graphs are larger than the limit of {MAX_JSON_BYTES:,} bytes. "
                "Check that it is the right file."
            )
        with self._archive.open(name) as member:
            return json.loads(member.read(info.file_size))


def _read_record(members: _Members, path: Path) -> Record:
    handle_maps, delegate_maps = members.load("debug_handle_map"), members.load("delegate_map")
    # A method that returns a constant has no graph.
    mapped = frozenset(name for name, handles in handle_maps.items() if handles)
    graphs = {name: f"{_GRAPH}/{name}" for name in handle_maps if name in mapped}
    if _GRAPH in members.names:  # an older record, whose one graph bears no method's name
        graphs = {name: _GRAPH for name in graphs if name == "forward" or len(graphs) == 1}
    methods = {}
    for name, member in graphs.items():
        exported = members.load(member)
        methods[name] = ExportedMethod(
            {int(step): _handles(found) for step, found in handle_maps[name].items()},
            {int(step): _partition(found) for step, found in delegate_maps.get(name, {}).items()},
            *read_graph(exported["graph_module"]),
            read_shape_limits(exported),
        )
    return Record(path, methods, mapped - set(methods))


def _handles(found: Any) -> tuple[int, ...]:
    return tuple(map(int, found if isinstance(found, list) else [found]))


def _partition(found: Any) -> Partition:
    events = (found.get("delegate_map") or {}).items()
    return Partition(str(found["name"]), {event: _handles(handles) for event, handles in events})
