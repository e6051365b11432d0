"""What --by means: which runs form a group, and which groups are compared."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from etprof._commands.fleet.querying.strata import GroupKey

_UNKNOWN = "(unknown)"
_INPUTS = ("tag", "shapes")


class Heading(NamedTuple):
    """What the groups of one section share."""

    model: str | None
    method: str | None
    threshold_ns: int


class Grouping:
    def __init__(self, by: Sequence[str]) -> None:
        self.by = by
        # Whatever is asked for, a group never holds two models, two methods or two thresholds.
        self.columns = list(dict.fromkeys([*by, "model", "model_id", "method", "slower_than_ns"]))
        #: The user asked how inputs differ from each other, so they are not held equal.
        self.compares_inputs = set(by) <= set(_INPUTS)

    def value(self, key: GroupKey, column: str) -> str | int | None:
        return key[self.columns.index(column)]

    def text(self, key: GroupKey, column: str) -> str | None:
        value = self.value(key, column)
        return None if value is None else str(value)

    def family(self, model: str | None, method: str | None) -> tuple[str | None, str | None]:
        return None if "model" in self.by else model, None if "method" in self.by else method

    def heading(self, key: GroupKey) -> Heading:
        model = self.text(key, "model") or self.text(key, "model_id")
        threshold_ns = int(self.value(key, "slower_than_ns") or 0)
        return Heading(*self.family(model, self.text(key, "method")), threshold_ns)

    def inputs(self, key: GroupKey) -> Hashable:
        """Groups are set only against those for which this is the same."""
        named = () if self.compares_inputs else (name for name in _INPUTS if name in self.by)
        return tuple(self.value(key, name) for name in named)

    def labels(self, keys: Sequence[GroupKey]) -> list[str]:
        """Of one section's groups. Where one name stands for several files, each has its id."""
        files: dict[Hashable, set[Hashable]] = defaultdict(set)
        for key in keys:
            files[self.value(key, "model")].add(self.value(key, "model_id"))
        return [
            ", ".join(self.text(key, column) or _UNKNOWN for column in self.by)
            + f" [{self.value(key, 'model_id')}]" * (len(files[self.value(key, "model")]) > 1)
            for key in keys
        ]
