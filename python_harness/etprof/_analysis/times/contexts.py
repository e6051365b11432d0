"""Which runs are alike: those of one tag, else of the same shapes, else of about the same size."""

import re
from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from etprof._trace.facts import Context, Shapes

#: Untagged runs with more different shapes than this are grouped by size.
MAX_SHAPE_GROUPS = 8


class GroupKey(NamedTuple):
    """At most one of the two is set. Neither is, for runs of which nothing is known."""

    tag: str = ""
    inputs: str = ""  #: such as "[1,16] [1]", or "[1,17..32] [1]" for a range of sizes

    def __str__(self) -> str:
        return self.tag or self.inputs or "unknown inputs"


def group_keys(contexts: Sequence[Context]) -> list[GroupKey]:
    """The group of each context. To match two traces' groups, give the contexts of both."""
    untagged = list(dict.fromkeys(c.shapes for c in contexts if not c.tag and c.shapes is not None))
    alike: dict[object, list[Shapes]] = {}
    if len(untagged) > MAX_SHAPE_GROUPS:
        # An input that never changes would hide the others' sizes.
        varies = [len(set(column)) > 1 for column in zip(*untagged, strict=False)]
        for shapes in untagged:
            sizes = [prod(s) for s, v in zip(shapes, varies, strict=False) if v and s is not None]
            doublings = max(max(sizes, default=0) - 1, 0).bit_length()
            alike.setdefault((_ranks(shapes), doublings), []).append(shapes)
    else:
        alike = {shapes: [shapes] for shapes in untagged}
    texts = [(shapes_text(*members), members) for members in alike.values()]
    inputs: dict[Shapes | None, str] = {each: text for text, members in texts for each in members}
    return [
        GroupKey(tag=context.tag)
        if context.tag
        else GroupKey(inputs="other shapes" if context.overflow else inputs.get(context.shapes, ""))
        for context in contexts
    ]


def shapes_text(*alternatives: Shapes) -> str:
    """Such as "[1,16] [1]". Where alternatives differ, a size is a range: "[1,17..32] [1]"."""
    if len({_ranks(shapes) for shapes in alternatives}) > 1:
        return "several shapes"

    def size(values: tuple[int, ...]) -> str:
        return str(values[0]) if len(set(values)) == 1 else f"{min(values)}..{max(values)}"

    def text(shapes: tuple[tuple[int, ...] | None, ...]) -> str:
        sizes = zip(*(shape for shape in shapes if shape is not None), strict=True)
        return "scalar" if shapes[0] is None else f"[{','.join(map(size, sizes))}]"

    return " ".join(map(text, zip(*alternatives, strict=True))) or "no inputs"


def parse_shapes(text: str) -> Shapes | None:
    """What `shapes_text` was given for one run, or None if the text is of anything else."""
    words = text.split()
    if not all(
        re.fullmatch(r"scalar|\[(-?[0-9]{1,19}(,-?[0-9]{1,19})*)?]", word) for word in words
    ):
        return None
    return tuple(
        None if word == "scalar" else tuple(map(int, re.findall(r"-?[0-9]+", word)))
        for word in words
    )


def _ranks(shapes: Shapes) -> tuple[int | None, ...]:
    return tuple(None if shape is None else len(shape) for shape in shapes)
