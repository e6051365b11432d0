"""One name for an operation, whichever kernel or backend ran it."""

import re
from functools import lru_cache

KERNEL_PREFIX = "native_call_"
FRAMEWORK, DELEGATE = "framework", "delegate"
#: The kinds that do a model's arithmetic.
HEAVY = frozenset({"convolution", "matmul"})

#: XNNPACK folds it into the layer before it, or else runs it as a convolution.
BATCH_NORM = "batch_norm"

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
_XNNPACK_EVENT = re.compile(r"([A-Z][A-Za-z0-9 -]{0,40}) \(([^()]{1,40})\)[\w ]{0,40} #\d+")
_OWN_SCOPES = ("Method::", "Program::")


def xnnpack_event(name: str) -> tuple[str, list[str]] | None:
    """Split "Fully Connected (NC, F32) GEMM #1" into its operator and its layout and types."""
    match = _XNNPACK_EVENT.fullmatch(name)
    return (match[1], match[2].split(", ")) if match else None


@lru_cache(maxsize=4096)
def event_kind(name: str) -> str:
    if name == "DELEGATE_CALL":
        return DELEGATE
    if name.endswith("_CALL") or name.startswith(_OWN_SCOPES):
        return FRAMEWORK
    if name.startswith(KERNEL_PREFIX):
        return operator_kind(name.removeprefix(KERNEL_PREFIX))
    if parts := xnnpack_event(name):
        return operator_kind(parts[0])
    return name


def operator_kind(operator: str) -> str:
    """Of a name such as "aten::addmm.out", "addmm.out" or "Fully Connected"."""
    base = operator.rpartition("::")[2].partition(".")[0]
    base = base.strip("_").removesuffix("_copy").lower().replace(" ", "_")
    return _KINDS.get(base, base)
