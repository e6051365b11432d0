"""One name for an operation, whichever kernel or backend ran it."""

import json
from contextlib import suppress
from typing import NamedTuple

FRAMEWORK, DELEGATE = "framework", "delegate"
#: The kind of an operator that reports no name, such as arithmetic on a symbolic integer.
UNNAMED = "unnamed"
#: The kinds that do a model's arithmetic.
HEAVY = frozenset({"convolution", "matmul"})

#: XNNPACK folds a batch normalisation into the layer before it, or runs it as a convolution.
BATCH_NORM = "batch_norm"

#: What ExecuTorch puts before the names of its own kernels.
OPERATOR_PREFIX = "native_call_"
#: The instructions that decide a branch or a loop, and that end a branch with its result.
JUMP, MOVE = "JF_CALL", "MOVE_CALL"

_CONTROL_FLOW = {
    JUMP: "(control flow: jump)",
    MOVE: "(control flow: move)",
    "FREE_CALL": "(control flow: free)",
}
_VULKAN_PHASE = "ETVK_"

_SYNONYMS = {
    "convolution": "conv1d conv2d depthwise_convolution deconvolution",
    "matmul": "linear addmm mm bmm baddbmm mixed_mm mixed_linear fully_connected "
    "dynamic_fully_connected batch_matrix_multiply",
    "clamp": "relu hardtanh",
    "mul": "multiply",
    "sub": "subtract",
    "div": "divide",
    "neg": "negate",
    "pow": "power square",
    "sqrt": "square_root",
    "rsqrt": "reciprocal_square_root",
    "ceil": "ceiling",
    "sin": "sine",
    "cos": "cosine",
    "gelu": "approxgelu",
    "leaky_relu": "leakyrelu",
    "max_pool": "max_pooling argmax_pooling max_pool2d max_pool2d_with_indices",
    "avg_pool": "average_pooling avg_pool2d",
    "resize": "resize_bilinear upsample_bilinear2d upsample_nearest2d",
    "pad": "constant_pad constant_pad_nd",
    "transpose": "permute t",
    "reshape": "static_reshape view et_view squeeze unsqueeze static_expand_dims fuse_dims "
    "split_dims",
    "copy": "clone clone_dim_order alias",
    "cat": "concatenate",
    "convert": "to to_dim_order quantize_per_tensor dequantize_per_tensor quantize_per_channel "
    "dequantize_per_channel quantize_per_token dequantize_per_token",
    "layer_norm": "native_layer_norm",
    "group_norm": "native_group_norm",
    BATCH_NORM: "native_batch_norm_legit native_batch_norm_legit_no_training",
}
_KINDS = {name: kind for kind, names in _SYNONYMS.items() for name in names.split()}


class XnnpackEvent(NamedTuple):
    """The parts of a name such as "Fully Connected (NC, F32) GEMM #1"."""

    operator: str  #: "Fully Connected"
    types: tuple[str, ...]  #: its layout and data types: ("NC", "F32")
    #: The name up to its microkernel, which changes with the input's shape and with the CPU.
    stem: str


def xnnpack_event(name: str) -> XnnpackEvent | None:
    """Split an XNNPACK event's name. Other names do not end in a number, and give None."""
    text, mark, number = name.rpartition(" #")
    if not (mark and number.isascii() and number.isdigit()):
        return None
    operator, bracket, rest = text.partition(" (")
    types = tuple(rest.partition(")")[0].split(", ")) if bracket else ()
    return XnnpackEvent(operator, types, name.partition(")")[0])


def operator_kind(operator: str) -> str:
    """The kind for a name such as "aten::addmm.out", "addmm.out" or "Fully Connected"."""
    base = operator.rpartition("::")[2].partition(".")[0]
    base = base.strip("_").removesuffix("_copy").lower().replace(" ", "_")
    return _KINDS.get(base, base)


def readable_name(name: str) -> str:
    """What to show for a stored name, such as "add.out" or "relu (clamp_float)"."""
    if name.startswith(OPERATOR_PREFIX):
        return name.removeprefix(OPERATOR_PREFIX)
    if name.startswith(_VULKAN_PHASE):
        return "Vulkan: " + name.removeprefix(_VULKAN_PHASE).replace("_", " ").lower()
    if name.startswith("{"):
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            return _vulkan_shader(name)
    if name.isascii() and name.isdigit():  # Some backends only number their events.
        return f"event {name}"
    return _CONTROL_FLOW.get(name, name)


def _vulkan_shader(name: str) -> str:
    event = json.loads(name)
    shader = f"{event['kernel_name']}"
    if "operator" in event:
        operator = f"{event['operator']['name']}".removeprefix("aten.").removesuffix(".default")
        shader = f"{operator} ({shader})"
    return f"{shader} #{event['dispatch_id']}" if "dispatch_id" in event else shader
