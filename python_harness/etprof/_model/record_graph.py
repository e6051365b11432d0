"""The nodes of one graph of an ETRecord, from its JSON. Damage raises the built-in errors."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import lru_cache
from math import prod
from typing import Any

from etprof._base.kinds import operator_kind
from etprof._model.tensors import TensorInfo

MAX_LAYER_DEPTH = 64
#: The operators that ExecuTorch has for Python's own, such as arithmetic on a tensor's size.
PRIMITIVE = "executorch_prim::"

_FRAME = re.compile(r'^ *File "([^"\n]*)", line (\d+).*(?:\n +(?!File ")(\S.*))?', re.MULTILINE)
# PyTorch can name `self.layers[:2][0]` "layers.slice(None, 2, None).0". A later start renumbers.
_FROM_THE_START = re.compile(r"\.slice\((?:None|0), [-\w]{1,20}, (?:None|1)\)")
# What PyTorch writes for an operator that a pass made.
_NO_STACK = "_empty_nn_module_stack_from_metadata_hook"
_COMMA = re.compile(r",(?! )")


@dataclass(frozen=True)
class Node:
    """One operator of the exported graph. A decomposed operator's parts share a debug handle."""

    operator: str  #: such as "aten::linear.default"
    kind: str
    #: Of its first output, if that is a tensor. A size that depends on the inputs is None.
    shape: tuple[int | None, ...] | None
    layer: str | None
    source: str | None
    code: str
    spatial: bool  #: a convolution larger than 1x1, which no backend reports as a matrix multiply

    def could_make(self, tensor: TensorInfo) -> bool:
        """Compares sizes in any order, since a backend may order the dimensions its own way."""
        if self.shape is None:
            return True
        fixed = [size for size in self.shape if size is not None]
        if len(fixed) == len(self.shape):
            return prod(fixed) == prod(tensor.shape)
        return len(self.shape) != len(tensor.shape) or Counter(fixed) <= Counter(tensor.shape)


def read_graph(module: Any) -> tuple[dict[int, list[Node]], dict[str, str], tuple[str, ...]]:
    """Its nodes by debug handle, the class of each layer, and the buffers that it changes."""
    signature = module.get("signature", {})
    owners = {
        spec["arg"]["name"]: _checked(spec["parameter_name"].rpartition(".")[0])
        for spec in _specs(signature, "input_specs", "parameter")
    }
    changed = {spec["buffer_name"] for spec in _specs(signature, "output_specs", "buffer_mutation")}
    buffers = (str(spec["buffer_name"]) for spec in _specs(signature, "input_specs", "buffer"))
    reader = _Reader()
    reader.read(module["graph"], owners, enclosing=None)
    return reader.nodes, reader.modules, tuple(name for name in buffers if name in changed)


def _specs(signature: Any, side: str, kind: str) -> list[Any]:
    return [spec[kind] for spec in signature.get(side, ()) if kind in spec]


class _Reader:
    def __init__(self) -> None:
        self.nodes: dict[int, list[Node]] = {}
        self.modules: dict[str, str] = {}

    def read(self, graph: Any, owners: dict[str, str], enclosing: str | None) -> None:
        """`owners` has the layer of each parameter, and `enclosing` that of the branch or loop."""
        by_weights: dict[int, str] = {}
        for entry in graph["nodes"]:
            metadata = entry["metadata"]
            layers = _layers(metadata.get("nn_module_stack", ""))
            self.modules.update(layers)
            layer = layers[-1][0] if layers else enclosing
            arguments = [argument["arg"] for argument in entry["inputs"]]
            if bodies := [argument["as_graph"] for argument in arguments if "as_graph" in argument]:
                for body in bodies:
                    inner = _passed_on(owners, arguments, body["graph"])
                    self.read(body["graph"], inner, layer or "")
            elif "debug_handle" in metadata:
                handle = int(metadata["debug_handle"])
                node = _read_node(entry, arguments, graph["tensor_values"], layer)
                self.nodes.setdefault(handle, []).append(node)
                # Inside control flow PyTorch records no layer, but a weight's name holds one.
                weights = [] if layers or enclosing is None else _tensors(arguments)
                for name in filter(owners.__contains__, weights):
                    by_weights[handle] = owners[name]
        for handle, owner in by_weights.items():
            self.nodes[handle] = [replace(node, layer=owner) for node in self.nodes[handle]]


def _tensors(arguments: list[Any]) -> list[str]:
    lists = (a.get("as_tensors") or [a.get("as_tensor")] for a in arguments)
    return [tensor["name"] for tensors in lists for tensor in tensors if tensor]


def _passed_on(owners: dict[str, str], arguments: list[Any], body: Any) -> dict[str, str]:
    """The last inputs of a branch's or loop's body are the last tensors that it was called with."""
    pairs = zip(_tensors(arguments)[::-1], _tensors(body["inputs"])[::-1], strict=False)
    return {inner: owners[outer] for outer, inner in pairs if outer in owners}


def _read_node(entry: Any, arguments: list[Any], tensors: Any, layer: str | None) -> Node:
    # An operator that changes its arguments is wrapped, and returns them after its own result.
    wrapped = arguments[0].get("as_operator") if arguments else None
    operator = _operator(wrapped or entry["target"])
    kind = operator_kind(operator)
    shape = _shape(entry["outputs"][0], tensors) if entry["outputs"] and not wrapped else None
    weights = _shape(arguments[1], tensors) if kind == "convolution" else None
    spatial = any(size != 1 for size in (weights or ())[2:])
    source, code = source_line(entry["metadata"].get("stack_trace", ""))
    return Node(operator, kind, shape, layer, source, code, spatial)


def _operator(target: str) -> str:
    """Of "executorch.exir.dialects.edge.ops.aten.linear.default", or of "_operator.add"."""
    if ".ops." not in target:
        return PRIMITIVE + target.rpartition(".")[2]
    namespace, _, name = target.rpartition(".ops.")[2].partition(".")
    return f"{namespace}::{name}"


def _shape(argument: Any, tensors: Any) -> tuple[int | None, ...] | None:
    if not (tensor := argument.get("as_tensor")):
        return None
    sizes = tensors[tensor["name"]]["sizes"]
    return tuple(int(size["as_int"]) if "as_int" in size else None for size in sizes)


@lru_cache(maxsize=64)
def _layers(stack: str) -> list[tuple[str, str]]:
    """The path and class of each module in "KEY,PATH,CLASS;...", outermost first."""
    if _NO_STACK in stack:
        return []
    entries = [_COMMA.split(entry) for entry in _FROM_THE_START.sub("", stack).split(";")]
    return [(_checked(e[-2]), e[-1].rpartition(".")[2]) for e in entries if len(e) >= 3]


def _checked(layer: str) -> str:
    if layer.count(".") >= MAX_LAYER_DEPTH:
        raise ValueError(f"a layer is nested more than {MAX_LAYER_DEPTH} deep")
    return layer


@lru_cache(maxsize=1024)
def source_line(stack_trace: str) -> tuple[str | None, str]:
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
