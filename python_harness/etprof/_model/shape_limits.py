"""The shapes that an export allows its inputs, from an ETRecord.

A .pte keeps only the largest, so the runtime runs others too, and their results mean nothing.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

#: A dynamic size is a symbol, or is derived from one as in "8*s0 + 1".
_LINEAR = re.compile(r"(?:([1-9]\d{0,17})\*)?([A-Za-z_]\w*)(?: ([+-]) (\d{1,18}))?", re.ASCII)
#: PyTorch reasons as if a dynamic size were at least this, and itself accepts smaller ones.
_ASSUMED_LEAST = 2


@dataclass(frozen=True)
class _Dynamic:
    """The sizes `step * symbol + offset` that are at least `least`."""

    symbol: str
    step: int
    offset: int
    least: int

    def allows(self, size: int) -> bool:
        return size >= self.least and (size - self.offset) % self.step == 0

    def __str__(self) -> str:
        parts = [f"at least {self.least}"] if self.least else []
        if self.step > 1:
            rest = self.offset % self.step
            parts.append(f"a multiple of {self.step}" + (f" plus {rest}" if rest else ""))
        return " and ".join(parts)


@dataclass(frozen=True)
class ShapeLimits:
    #: For each input, what each of its sizes may be. None allows any, and a scalar has no sizes.
    inputs: tuple[tuple[int | _Dynamic | None, ...], ...] = ()

    def fault(self, shapes: Sequence[tuple[int, ...]]) -> str | None:
        """Why the export forbids these shapes, one for each input; or None if it allows them."""
        if list(map(len, shapes)) != list(map(len, self.inputs)):
            return None
        first_use: dict[str, tuple[int, str]] = {}
        for index, (shape, limits) in enumerate(zip(shapes, self.inputs, strict=True)):
            for axis, (size, limit) in enumerate(zip(shape, limits, strict=True)):
                place = f"dimension {axis} of input {index}"
                if isinstance(limit, _Dynamic) and limit.allows(size):
                    value = (size - limit.offset) // limit.step
                    known, where = first_use.setdefault(limit.symbol, (value, place))
                    if value != known:
                        wanted = limit.step * known + limit.offset
                        return f"{place} is {size}, and must be {wanted} to go with {where}"
                elif limit is not None and limit != size:
                    return f"{place} is {size}, and must be {limit}"
        return None


def read_shape_limits(program: Any) -> ShapeLimits:
    """From the JSON of an exported program. Damage raises the built-in errors."""
    module, ranges = program["graph_module"], program.get("range_constraints", {})
    inputs = []
    for spec in module.get("signature", {}).get("input_specs", ()):
        if "user_input" in spec or "constant_input" in spec:
            tensor = spec.get("user_input", {}).get("arg", {}).get("as_tensor", {})
            described = module["graph"].get("tensor_values", {}).get(tensor.get("name"), {})
            inputs.append(tuple(_limit(size, ranges) for size in described.get("sizes", ())))
    return ShapeLimits(tuple(inputs))


def _limit(size: Any, ranges: Any) -> int | _Dynamic | None:
    if "as_int" in size:
        return int(size["as_int"])
    expression = size["as_expr"]["expr_str"]
    if not (linear := _LINEAR.fullmatch(expression)):
        return None
    step, symbol, sign, offset = linear.groups()
    least = int(ranges.get(expression, {}).get("min_val") or 0)
    return _Dynamic(
        symbol,
        int(step or 1),
        int(sign + offset) if sign else 0,
        least if least > _ASSUMED_LEAST else 0,
    )
