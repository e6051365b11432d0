"""How a tuned model is made from its export. Both sides of the PyTorch worker know this."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Call:
    """Of a function in `etprof.rewrites`."""

    name: str
    bits: int | None = None
    skip: tuple[str, ...] = ()
    samples: tuple[str, ...] = ()  #: the paths of those to calibrate on

    def options(self) -> dict[str, Any]:
        """The arguments that go by keyword."""
        given = {"bits": self.bits, "skip": list(self.skip)}
        return {name: value for name, value in given.items() if value}


Recipe = tuple[Call, ...]


def is_quantised(recipe: Recipe) -> bool:
    return any(call.name.startswith("quantise") for call in recipe)


def recipe_from_json(calls: Sequence[dict[str, Any]]) -> Recipe:
    return tuple(Call(c["name"], c["bits"], tuple(c["skip"]), tuple(c["samples"])) for c in calls)
