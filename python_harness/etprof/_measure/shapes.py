"""What --shape says: the sizes of a dynamic model's default inputs."""

import re

from etprof._base.errors import EtprofError
from etprof._model.program import CompiledMethod
from etprof._model.tensors import TensorInfo


def read_shapes(text: str, method: CompiledMethod) -> dict[int, tuple[int, ...]]:
    """By input. `text` has a shape for each dynamic input, as "1x16,1x16", or one for them all."""
    words = text.lower().replace("×", "x").replace(" ", "").split(",")
    if not all(re.fullmatch(r"[0-9]{1,10}(x[0-9]{1,10})*", word) for word in words):
        raise EtprofError(f"--shape {text}: not a shape. Write it as 1x3x224x224.")
    tensors = ((index, value.tensor) for index, value in enumerate(method.inputs))
    dynamic = {index: tensor for index, tensor in tensors if tensor and tensor.dynamic}
    if not dynamic:
        raise EtprofError(
            f"--shape {text}: the inputs of {method.name} have fixed shapes. Leave it out, or "
            "export the model with dynamic_shapes."
        )
    shapes = [tuple(map(int, word.split("x"))) for word in words]
    shapes *= len(dynamic) if len(shapes) == 1 else 1
    if len(shapes) != len(dynamic) or not all(map(fits, shapes, dynamic.values())):
        largest = ",".join("x".join(map(str, tensor.shape)) for tensor in dynamic.values())
        raise EtprofError(
            f"--shape {text}: does not fit the dynamic inputs of {method.name}. Give a shape for "
            f"each, up to {largest}."
        )
    return dict(zip(dynamic, shapes, strict=True))


def fits(shape: tuple[int, ...], wanted: TensorInfo) -> bool:
    if not wanted.dynamic or len(shape) != len(wanted.shape):
        return shape == wanted.shape
    return all(size <= bound for size, bound in zip(shape, wanted.shape, strict=True))
