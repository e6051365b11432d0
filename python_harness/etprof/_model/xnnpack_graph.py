"""The graph inside an XNNPACK delegate's blob (ExecuTorch's backends/xnnpack/.../schema.fbs).

The graph is in the .pte even when the weights are in a .ptd, so no data file is needed.
"""

from dataclasses import dataclass
from typing import NamedTuple

from etprof._base.flatbuffer import Damaged, Table
from etprof._model import xnnpack_slots as slots
from etprof._model.storage import ModelFile, Weight, required
from etprof._model.tensors import MAX_RANK, TensorInfo

BACKEND = "XnnpackBackend"
#: The name of a node from an ExecuTorch that is newer than this reader.
UNKNOWN = "unknown"

# The blob's header says where the graph and the weights that have no key start.
_GRAPH_OFFSET_AT, _WEIGHTS_OFFSET_AT = 10, 18
_NO_HANDLE = 65535
_PLAIN_VALUE, _QUANTISED_VALUE = 1, 2
_DTYPES = (
    "invalid", "float32", "float16", "qint8", "quint8", "qint32", "qcint8", "qcint32", "qcint4",
    "qdint8", "qbint4", "qpint8", "int32", "float32", "bfloat16",
)  # fmt: skip


def _ends(table: type, inputs: str = "input_id", output: str = "output_id") -> tuple[int, ...]:
    """The slots of a node's inputs, then the slot of its output."""
    return tuple(getattr(table, field) for field in (*inputs.split(), output))


def _joined(count: int) -> tuple[int, ...]:
    return _ends(slots.XNNCat, " ".join(f"input{number + 1}_id" for number in range(count)))


_UNARY, _BINARY = _ends(slots.XNNNode1x1), _ends(slots.XNNNode2x1, "input1_id input2_id")
_CONV, _POOL = _ends(slots.XNNNodeConv, "input1_id filter_id"), _ends(slots.XNNPooling2D)
_ATTENTION = _ends(slots.XNNScaledDotProductAttention, "query_id key_id value_id")

#: The union XNodeUnion in order, each member with the name that XNNPACK gives its events.
NODE_TYPES = {
    "XNNAdd": ("Add", _BINARY),
    "XNNFullyConnected": ("Fully Connected", _ends(slots.XNNFullyConnected, "input1_id filter_id")),
    "XNNSoftmax": ("Softmax", _UNARY),
    "XNNSigmoid": ("Sigmoid", _UNARY),
    "XNNStaticTranspose": ("Transpose", _ends(slots.XNNStaticTranspose)),
    "XNNClamp": ("Clamp", _UNARY),
    "XNNConv2d": ("Convolution", _CONV),
    "XNNDiv": ("Divide", _BINARY),
    "XNNStaticResizeBilinear2D": ("Resize Bilinear", _ends(slots.XNNStaticResizeBilinear2D)),
    "XNNStaticConstantPad": ("Constant Pad", _ends(slots.XNNStaticConstantPad)),
    "XNNAvgPooling2d": ("Average Pooling", _POOL),
    "XNNMinimum": ("Minimum", _BINARY),
    "XNNDepthwiseConv2d": ("Depthwise Convolution", _CONV),
    "XNNMaxPooling2d": ("Max Pooling", _POOL),
    "XNNMultiply": ("Multiply", _BINARY),
    "XNNSubtract": ("Subtract", _BINARY),
    "XNNFloor": ("Floor", _UNARY),
    "XNNConvert": ("Convert", _UNARY),
    "XNNGlobalAvgPooling2d": ("Mean", _UNARY),
    "XNNStaticReshape": ("Static Reshape", _ends(slots.XNNStaticReshape)),
    "XNNArgMaxPooling2d": (
        "ArgMax Pooling",
        _ends(slots.XNNArgMaxPooling2d, output="output_value_id"),
    ),
    "XNNSquareRoot": ("Square Root", _UNARY),
    "XNNCeiling": ("Ceiling", _UNARY),
    "XNNHardswish": ("HardSwish", _UNARY),
    "XNNLeakyReLU": ("LeakyReLU", _ends(slots.XNNLeakyReLU)),
    "XNNMaximum": ("Maximum", _BINARY),
    "XNNNegate": ("Negate", _UNARY),
    "XNNSquare": ("Square", _UNARY),
    "XNNELU": ("ELU", _ends(slots.XNNELU)),
    "XNNAbs": ("Abs", _UNARY),
    "XNNPReLU": ("PReLU", _BINARY),
    "XNNConcatenate2": ("Concatenate", _joined(2)),
    "XNNConcatenate3": ("Concatenate", _joined(3)),
    "XNNConcatenate4": ("Concatenate", _joined(4)),
    "XNNStaticSlice": ("Slice", _ends(slots.XNNStaticSlice)),
    "XNNScaledDotProductAttention": ("Scaled Dot-Product Attention", _ATTENTION),
    "XNNBatchMatrixMultiply": ("Batch Matrix Multiply", _BINARY),
    "XNNConcatenate5": ("Concatenate", _joined(5)),
    "XNNConvTranspose2d": ("Deconvolution", _CONV),
    "XNNReciprocalSquareRoot": ("Reciprocal Square Root", _UNARY),
    "XNNLog": ("Log", _UNARY),
    "XNNGelu": ("GELU", _UNARY),
    "XNNTanh": ("TanH", _UNARY),
    "XNNExp": ("Exp", _UNARY),
    "XNNSin": ("Sine", _UNARY),
    "XNNCopy": ("Copy", _UNARY),
    "XNNCos": ("Cosine", _UNARY),
    "XNNApproxGelu": ("ApproxGELU", _UNARY),
}
_NODE_TYPES = dict(enumerate(NODE_TYPES.values(), start=1))

_Conv = slots.XNNNodeConv
_POINTWISE = {
    **dict.fromkeys((_Conv.padding_top, _Conv.padding_right), 0),
    **dict.fromkeys((_Conv.padding_bottom, _Conv.padding_left), 0),
    **dict.fromkeys((_Conv.kernel_height, _Conv.kernel_width, _Conv.groups), 1),
    **dict.fromkeys((_Conv.subsampling_height, _Conv.subsampling_width), 1),
}


@dataclass(frozen=True)
class Node:
    """One operator. Images are channels-last here, as XNNPACK keeps them."""

    name: str
    handle: int | None
    #: Both are empty if the node, or one of its values, is of a type that we do not know.
    inputs: tuple[TensorInfo, ...] = ()
    outputs: tuple[TensorInfo, ...] = ()
    pointwise: bool = False  #: a 1x1 convolution with no stride, padding or groups
    clamped: bool = False  #: an activation was folded into it


@dataclass(frozen=True)
class Graph:
    nodes: tuple[Node, ...]
    #: For each result of the call, in order: the node that makes it, if that is known.
    makers: tuple[Node | None, ...]
    weights: tuple[Weight, ...]

    @property
    def unknown_nodes(self) -> int:
        return sum(node.name == UNKNOWN for node in self.nodes)


class _Value(NamedTuple):
    tensor: TensorInfo
    weight: int  #: an index into the graph's constant data, or 0
    argument: int  #: its place in the call, if it is an input or a result


def read_graph(file: ModelFile, blob: int, dynamic: bool) -> Graph | None:
    """Return None for a graph in a format that is newer than this reader."""
    start = weights_start = blob
    if file.data[blob + 4 : blob + 8] == b"XH00":
        start += file.unpack("I", blob + _GRAPH_OFFSET_AT)[0]
        weights_start += file.unpack("I", blob + _WEIGHTS_OFFSET_AT)[0]
    if file.data[start + 4 : start + 8] not in (b"XN00", b"XN01"):
        return None
    root, fields = file.root(start), slots.XNNGraph
    values = dict(filter(None, (_read_value(v, dynamic) for v in root.tables(fields.xvalues))))
    nodes = [_read_node(node, values) for node in root.tables(fields.xnodes)]
    makers = {output_id: node for node, output_id in nodes}
    results = sorted(
        root.scalars(fields.output_ids, "I"),
        key=lambda id: values[id].argument if id in values else 0,
    )
    tensors = {value.weight: value.tensor for value in values.values()}
    weights = [
        _read_weight(entry, tensors.get(index), file, weights_start)
        for index, entry in enumerate(root.tables(fields.constant_data))
        if index  # the first is a placeholder
    ]
    return Graph(tuple(node for node, _ in nodes), tuple(map(makers.get, results)), tuple(weights))


def _read_value(value: Table, dynamic: bool) -> tuple[int, _Value] | None:
    variant = value.scalar(slots.XValue.xvalue_union_type, "B")
    if variant not in (_PLAIN_VALUE, _QUANTISED_VALUE):
        return None
    table, fields = required(value, slots.XValue.xvalue_union), slots.XNNTensorValue
    if variant == _QUANTISED_VALUE:
        table = required(table, slots.XNNQuantizedTensorValue.tensor_value)
    code, shape = table.scalar(fields.datatype, "H"), table.scalars(fields.dims, "I")
    if len(shape) > MAX_RANK:
        raise Damaged(f"a tensor has {len(shape)} dimensions")
    dtype = _DTYPES[code] if code < len(_DTYPES) else f"type{code}"
    weight = table.scalar(fields.constant_buffer_idx, "I")
    tensor = TensorInfo(dtype, shape, dynamic=dynamic and not weight)
    argument = table.scalar(fields.external_id, "I")
    return table.scalar(fields.id_out, "I"), _Value(tensor, weight, argument)


def _read_node(node: Table, values: dict[int, _Value]) -> tuple[Node, int | None]:
    """The node, and the id of its output."""
    stored_handle = node.scalar(slots.XNode.debug_handle, "I")
    handle = None if stored_handle == _NO_HANDLE else stored_handle
    node_type = _NODE_TYPES.get(node.scalar(slots.XNode.xnode_union_type, "B"))
    if node_type is None:
        return Node(UNKNOWN, handle), None
    name, ends = node_type
    table = required(node, slots.XNode.xnode_union)
    ids = [table.scalar(slot, "I") for slot in ends]
    tensors = tuple(values[id].tensor for id in ids) if all(id in values for id in ids) else ()
    pointwise = name == "Convolution" and all(
        table.scalar(slot, "I") == plain for slot, plain in _POINTWISE.items()
    )
    clamped = node.has(slots.XNode.output_min_max)
    return Node(name, handle, tensors[:-1], tensors[-1:], pointwise, clamped), ids[-1]


def _read_weight(entry: Table, tensor: TensorInfo | None, file: ModelFile, start: int) -> Weight:
    fields = slots.ConstantDataOffset
    key = entry.string(fields.named_key)
    place = file.place_of(key) if key else start + entry.scalar(fields.offset, "Q")
    return Weight(BACKEND, entry.scalar(fields.size, "Q"), place, tensor)
