"""Layers and source lines from an ETRecord. Only its JSON members are read, never its pickles."""

import json
import re
import struct
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from etprof._console import printable
from etprof._errors import EtprofError
from etprof._kinds import operator_kind

MAX_JSON_BYTES = 512 << 20
MAX_LAYER_DEPTH = 64

_GRAPH = "edge_dialect_exported_program"
_FRAME = re.compile(r'^ *File "([^"\n]*)", line (\d+).*(?:\n +(?!File ")(\S.*))?', re.MULTILINE)
# PyTorch can name `self.layers[:2][0]` "layers.slice(None, 2, None).0". A later start renumbers.
_FROM_THE_START = re.compile(r"\.slice\((?:None|0), [-\w]{1,20}, (?:None|1)\)")
# What PyTorch writes for an operator that a pass made.
_NO_STACK = "_empty_nn_module_stack_from_metadata_hook"
_COMMA = re.compile(r",(?! )")
_DAMAGE = (
    zipfile.BadZipFile, zlib.error, struct.error, EOFError, OSError, RuntimeError,
    ValueError, LookupError, TypeError, AttributeError, OverflowError,
)  # fmt: skip


@dataclass(frozen=True)
class Node:
    """One operator of the exported graph. A decomposed operator's parts share a debug handle."""

    operator: str  #: such as "aten::linear.default"
    kind: str
    shape: tuple[int, ...] | None  #: of its first output, if that is a tensor of fixed size
    layer: str | None
    source: str | None
    code: str
    spatial: bool  #: a convolution larger than 1x1, which no backend reports as a matrix multiply


@dataclass(frozen=True)
class Partition:
    backend: str
    handles_by_event: dict[str, tuple[int, ...]]  #: empty unless the backend declares them


@dataclass(frozen=True)
class Method:
    handles: dict[int, tuple[int, ...]]  #: by instruction
    partitions: dict[int, Partition]  #: by instruction
    nodes: dict[int, list[Node]]  #: by debug handle
    modules: dict[str, str]  #: the class of each layer

    def nodes_of(self, handles: tuple[int, ...]) -> list[Node]:
        return [node for handle in dict.fromkeys(handles) for node in self.nodes.get(handle, ())]


@dataclass(frozen=True)
class Record:
    path: Path
    methods: dict[str, Method]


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
    if file.read(2) != b"PK":
        raise EtprofError(
            f"{path}: not an ETRecord, which is a zip. "
            "Give the file that get_etrecord().save() wrote."
        )
    try:
        with zipfile.ZipFile(file) as archive:
            return Record(path, _read_methods(_Members(archive, path)))
    except _DAMAGE as error:
        raise EtprofError(
            f"{path}: the ETRecord is cut or damaged ({type(error).__name__}: {error!s:.100}). "
            "Copy or export it again."
        ) from None


class _Members:
    def __init__(self, archive: zipfile.ZipFile, path: Path) -> None:
        self._archive, self._path, self._left = archive, path, MAX_JSON_BYTES
        self._names = set(archive.namelist())

    def load(self, *names: str) -> Any:
        """Parse the first of these members that exists."""
        name = next((name for name in names if name in self._names), None)
        if name is None:
            raise EtprofError(
                f"{self._path}: not a complete ETRecord: it has no {printable(names[0])}. "
                "Export with generate_etrecord=True and save get_etrecord() after to_executorch()."
            )
        info = self._archive.getinfo(name)
        # Only these two does `zipfile` unpack no further than it is asked to.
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


def _read_methods(members: _Members) -> dict[str, Method]:
    handle_maps, delegate_maps = members.load("debug_handle_map"), members.load("delegate_map")
    methods = {}
    for name, handle_map in handle_maps.items():
        if not handle_map:  # a method that returns a constant has no graph
            continue
        # Older records hold one graph, under no method's name.
        graph = members.load(f"{_GRAPH}/{name}", _GRAPH)["graph_module"]["graph"]
        method = methods[name] = Method(
            {int(step): _handles(found) for step, found in handle_map.items()},
            {int(step): _partition(found) for step, found in delegate_maps.get(name, {}).items()},
            nodes={},
            modules={},
        )
        for node in graph["nodes"]:
            metadata = node["metadata"]
            if "debug_handle" in metadata:
                layers = _layers(metadata.get("nn_module_stack", ""))
                method.modules.update(layers)
                read = _read_node(node, graph["tensor_values"], layers[-1][0] if layers else None)
                method.nodes.setdefault(int(metadata["debug_handle"]), []).append(read)
    return methods


def _handles(found: Any) -> tuple[int, ...]:
    return tuple(map(int, found if isinstance(found, list) else [found]))


def _partition(found: Any) -> Partition:
    events = (found.get("delegate_map") or {}).items()
    return Partition(str(found["name"]), {event: _handles(handles) for event, handles in events})


def _read_node(node: Any, tensors: Any, layer: str | None) -> Node:
    # The target is such as "executorch.exir.dialects.edge.ops.aten.linear.default".
    namespace, name, overload = ["", "", *node["target"].split(".")][-3:]
    operator = f"{namespace}::{name}.{overload}"
    kind = operator_kind(operator)
    shape = _shape(node["outputs"][0], tensors) if node["outputs"] else None
    weights = _shape(node["inputs"][1]["arg"], tensors) if kind == "convolution" else None
    spatial = any(size > 1 for size in (weights or ())[2:])
    source, code = _source(node["metadata"].get("stack_trace", ""))
    return Node(operator, kind, shape, layer, source, code, spatial)


def _shape(argument: Any, tensors: Any) -> tuple[int, ...] | None:
    tensor = argument.get("as_tensor")
    sizes = tensors[tensor["name"]]["sizes"] if tensor else [{}]
    fixed = all("as_int" in size for size in sizes)
    return tuple(int(size["as_int"]) for size in sizes) if fixed else None


def _layers(stack: str) -> list[tuple[str, str]]:
    """The path and class of each module in "KEY,PATH,CLASS;...", outermost first."""
    if _NO_STACK in stack:
        return []
    entries = [_COMMA.split(entry) for entry in _FROM_THE_START.sub("", stack).split(";")]
    layers = [(entry[-2], entry[-1].rpartition(".")[2]) for entry in entries if len(entry) >= 3]
    if any(path.count(".") >= MAX_LAYER_DEPTH for path, _ in layers):
        raise ValueError(f"a layer is nested more than {MAX_LAYER_DEPTH} deep")
    return layers


def _source(stack_trace: str) -> tuple[str | None, str]:
    """The innermost line outside PyTorch itself, since that is the one a user can change."""
    frames = [
        (re.split(r"(?:site|dist)-packages/", file.replace("\\", "/"))[-1], line, code)
        for file, line, code in _FRAME.findall(stack_trace)
        if not file.startswith("<eval_with_key>")
    ]
    if not frames:
        return None, ""
    file, line, code = ([f for f in frames if not f[0].startswith("torch/")] or frames)[-1]
    return f"{file}:{line}", code.strip()
