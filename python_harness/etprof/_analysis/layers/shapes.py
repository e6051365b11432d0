"""The shapes that ran, in place of the bounds that a model declares.

A trace has only the shapes of the inputs. An inner tensor is resized where each of its sizes is
either the bound of an input's size or one that never changes, and cannot be both.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from etprof._analysis.layers.results import Explanation
from etprof._analysis.times.profile import Profile
from etprof._model.files import ModelFiles
from etprof._model.tensors import TensorInfo
from etprof._trace.facts import Shapes

if TYPE_CHECKING:
    from etprof._model.program import CompiledMethod


def dynamic_method(profile: Profile, files: ModelFiles) -> CompiledMethod | None:
    """The method that ran, if the model is known and an input's size can change."""
    if files.program is None:
        return None
    from etprof._analysis.layers.matching import model_method

    method = model_method(profile, files.program)
    return method if any(value.tensor and value.tensor.dynamic for value in method.inputs) else None


def with_shapes(explanation: Explanation, method: CompiledMethod, shapes: Shapes) -> Explanation:
    tensors = [t for origin in explanation.origins for t in (*origin.inputs, *origin.outputs)]
    fixed = {1, *(size for tensor in tensors if not tensor.dynamic for size in tensor.shape)}
    became: dict[int, set[int]] = {size: {size} for size in fixed}
    changed = set()
    inputs: dict[TensorInfo, set[tuple[int, ...]]] = {}
    for value, shape in zip(method.inputs, shapes, strict=False):
        if value.tensor and shape and len(shape) == len(value.tensor.shape):
            inputs.setdefault(value.tensor, set()).add(shape)
            for bound, size in zip(value.tensor.shape, shape, strict=True):
                became.setdefault(bound, set()).add(size)
                changed |= {bound} - {size}
    certain = {bound: min(sizes) for bound, sizes in became.items() if len(sizes) == 1}

    def resized(tensor: TensorInfo) -> TensorInfo:
        if len(inputs.get(tensor, ())) == 1:
            return TensorInfo(tensor.dtype, min(inputs[tensor]))
        sizes = set(tensor.shape)
        # If none of its sizes changed, one of them is derived from an input and only looks fixed.
        if tensor.dynamic and sizes <= certain.keys() and (sizes & changed or not changed):
            return TensorInfo(tensor.dtype, tuple(certain[size] for size in tensor.shape))
        return tensor

    origins = (
        replace(o, inputs=tuple(map(resized, o.inputs)), outputs=tuple(map(resized, o.outputs)))
        for o in explanation.origins
    )
    return replace(explanation, origins=tuple(origins))
