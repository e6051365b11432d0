"""The graph inside an XNNPACK delegate's blob (ExecuTorch's backends/xnnpack/.../schema.fbs).

The graph is in the .pte even when the weights are in a .ptd, so no data file is needed.
"""

from dataclasses import dataclass

from etprof._flatbuffer import Buffer, Damaged, Table
from etprof._model.tensors import TensorInfo

BACKEND = "XnnpackBackend"
MAX_RANK = 16

_NO_HANDLE = 65535
_QUANTISED_VALUE = 2
_DTYPES = (
    "invalid", "float32", "float16", "qint8", "quint8", "qint32", "qcint8", "qcint32", "qcint4",
    "qdint8", "qbint4", "qpint8", "int32", "float32", "bfloat16",
)  # fmt: skip

# The slots of a node's inputs, then the slot of its output.
_UNARY, _BINARY, _CONV, _POOL = (0, 1), (0, 1, 2), (15, 16, 18), (10, 11)

# XNodeUnion in order, each under the name that XNNPACK gives its events.
_NODE_TYPES: tuple[tuple[str, tuple[int, ...]], ...] = (
    ("Add", _BINARY),
    ("Fully Connected", (0, 1, 3)),
    ("Softmax", _UNARY),
    ("Sigmoid", _UNARY),
    ("Transpose", (2, 3)),
    ("Clamp", _UNARY),
    ("Convolution", _CONV),
    ("Divide", _BINARY),
    ("Resize Bilinear", (2, 3)),
    ("Constant Pad", (3, 4)),
    ("Average Pooling", _POOL),
    ("Minimum", _BINARY),
    ("Depthwise Convolution", _CONV),
    ("Max Pooling", _POOL),
    ("Multiply", _BINARY),
    ("Subtract", _BINARY),
    ("Floor", _UNARY),
    ("Convert", _UNARY),
    ("Mean", _UNARY),
    ("Static Reshape", (2, 3)),
    ("ArgMax Pooling", (6, 7)),
    ("Square Root", _UNARY),
    ("Ceiling", _UNARY),
    ("HardSwish", _UNARY),
    ("LeakyReLU", (1, 2)),
    ("Maximum", _BINARY),
    ("Negate", _UNARY),
    ("Square", _UNARY),
    ("ELU", (1, 2)),
    ("Abs", _UNARY),
    ("PReLU", _BINARY),
    ("Concatenate", (1, 2, 5)),
    ("Concatenate", (1, 2, 3, 5)),
    ("Concatenate", (1, 2, 3, 4, 5)),
    ("Slice", (3, 4)),
    ("Scaled Dot-Product Attention", (0, 1, 2, 5)),
    ("Batch Matrix Multiply", _BINARY),
    ("Concatenate", (1, 2, 3, 4, 7, 5)),
    ("Deconvolution", _CONV),
    ("Reciprocal Square Root", _UNARY),
    ("Log", _UNARY),
    ("GELU", _UNARY),
    ("TanH", _UNARY),
    ("Exp", _UNARY),
    ("Sine", _UNARY),
    ("Copy", _UNARY),
    ("Cosine", _UNARY),
)


@dataclass(frozen=True)
class Node:
    """One operator. Images are channels-last here, as XNNPACK keeps them."""

    name: str
    handle: int | None
    inputs: tuple[TensorInfo, ...]
    output: TensorInfo
    pointwise: bool = False  #: a 1x1 convolution with no stride, padding or groups
    clamped: bool = False  #: an activation was folded into it


@dataclass(frozen=True)
class Graph:
    nodes: tuple[Node, ...]
    output_count: int


def read_graph(file: Buffer, start: int, dynamic: bool) -> Graph | None:
    """Return None for a graph from an ExecuTorch that is newer than this reader."""
    if file.data[start + 4 : start + 8] == b"XH00":
        start += file.unpack("I", start + 10)[0]
    if file.data[start + 4 : start + 8] not in (b"XN00", b"XN01"):
        return None
    root = file.root(start)
    values = dict(_read_value(value, dynamic) for value in root.tables(2))
    nodes = root.tables(1)
    if not all(0 < node.scalar(0, "B") <= len(_NODE_TYPES) for node in nodes):
        return None
    return Graph(tuple(_read_node(node, values) for node in nodes), len(root.scalars(5, "I")))


def required(parent: Table, slot: int) -> Table:
    table = parent.table(slot)
    if table is None:
        raise Damaged("a table is missing")
    return table


def _read_value(value: Table, dynamic: bool) -> tuple[int, TensorInfo]:
    tensor = required(value, 1)
    if value.scalar(0, "B") == _QUANTISED_VALUE:
        tensor = required(tensor, 0)
    code, shape = tensor.scalar(0, "H"), tensor.scalars(2, "I")
    if len(shape) > MAX_RANK:
        raise Damaged(f"a tensor has {len(shape)} dimensions")
    dtype = _DTYPES[code] if code < len(_DTYPES) else f"type{code}"
    is_constant = tensor.scalar(3, "I") != 0
    return tensor.scalar(6, "I"), TensorInfo(dtype, shape, dynamic=dynamic and not is_constant)


def _read_node(node: Table, values: dict[int, TensorInfo]) -> Node:
    fields = required(node, 1)
    name, slots = _NODE_TYPES[node.scalar(0, "B") - 1]
    *input_ids, output_id = (fields.scalar(slot, "I") for slot in slots)
    try:
        inputs, output = tuple(values[value] for value in input_ids), values[output_id]
    except KeyError:
        raise Damaged("a delegate's node uses a value that does not exist") from None
    # Four paddings, kernel height and width, two strides, groups.
    geometry = (0, 1, 2, 3, 4, 5, 6, 7, 12) if name == "Convolution" else ()
    pointwise = [fields.scalar(slot, "I") for slot in geometry] == [0, 0, 0, 0, 1, 1, 1, 1, 1]
    handle = node.scalar(2, "I")
    known = None if handle == _NO_HANDLE else handle
    return Node(name, known, inputs, output, pointwise, node.has(3))
