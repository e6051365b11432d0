"""What --shape says: the sizes of a dynamic model's default inputs."""

import re
from collections.abc import Iterable

from etprof._base.errors import EtprofError
from etprof._model.program import CompiledMethod
from etprof._model.tensors import TensorInfo


def read_shapes(text: str, method: CompiledMethod) -> dict[int, tuple[int, ...]]:
    """The shapes of the dynamic inputs, by index.

    `text` has a shape for each dynamic input, as in "1x16,1x16", or for each tensor, or one shape
    for all dynamic inputs.
    """
    words = text.lower().replace("×", "x").replace(" ", "").split(",")
    if not all(re.fullmatch(r"[0-9]{1,10}(x[0-9]{1,10})*", word) for word in words):
        raise EtprofError(f"--shape {text}: not a shape. Write it as 1x3x224x224.")
    tensors = {index: value.tensor for index, value in enumerate(method.inputs) if value.tensor}
    dynamic = {index: tensor for index, tensor in tensors.items() if tensor.dynamic}
    if not dynamic:
        raise EtprofError(
            f"--shape {text}: the inputs of {method.name} have fixed shapes. Leave it out, or "
            "export the model with dynamic_shapes."
        )
    shapes = [tuple(map(int, word.split("x"))) for word in words]
    shapes *= len(dynamic) if len(shapes) == 1 else 1
    meant = tensors if len(shapes) == len(tensors) else dynamic
    if len(shapes) != len(meant) or not all(map(fits, shapes, meant.values())):
        raise EtprofError(
            f"--shape {text}: does not fit the dynamic inputs of {method.name}. Give a shape for "
            f"each, up to {shape_text(tensor.shape for tensor in dynamic.values())}."
        )
    return {index: shape for index, shape in zip(meant, shapes, strict=True) if index in dynamic}


def shape_text(shapes: Iterable[tuple[int, ...]]) -> str:
    """Write shapes as --shape takes them."""
    return ",".join("x".join(map(str, shape)) for shape in shapes)


def fits(shape: tuple[int, ...], wanted: TensorInfo) -> bool:
    if not wanted.dynamic or len(shape) != len(wanted.shape):
        return shape == wanted.shape
    return all(size <= bound for size, bound in zip(shape, wanted.shape, strict=True))
