"""The ranked lists that people read, in the terminal and on the page."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from etprof._analysis.layers.results import ROOT, Origin
from etprof._analysis.times import rollups
from etprof._analysis.times.profile import Row
from etprof._base.kinds import FRAMEWORK, UNNAMED
from etprof._document.report.content import View

Place = Literal["delegate", "unexplained", "portable", "framework"]

PLACES: dict[Place, str] = {
    "delegate": "Kernels inside delegates",
    "unexplained": "Inside delegates, unexplained",
    "portable": "Operators outside delegates",
    "framework": "Framework overhead",
}


@dataclass(frozen=True)
class Line:
    label: str
    place: Place
    group: rollups.RollUp[Any]
    usual_ns: int
    instruction_id: int | None = None
    origin: Origin | None = None

    @property
    def name(self) -> str:
        """Like `label`, but an operator has the name that is stored for it."""
        row = self.group.rows[0]
        return row.name if self.origin and row.role != "delegate" else self.label

    @property
    def self_ns(self) -> int:
        return self.group.self_ns

    @property
    def calls(self) -> int:
        return sum(row.time.count for row in self.group.rows)

    @property
    def whole_microseconds(self) -> bool:
        return all(row.whole_microseconds for row in self.group.rows)


def event_lines(view: View, join_calls: bool = False) -> list[Line]:
    """Each operator, kernel and delegate call, then what wraps them as one. They add up."""

    def key(row: Row) -> str | int:
        is_joined = row.is_framework or (join_calls and row.role == "delegate")
        return place(row) if is_joined else row.index

    lines = []
    for group in rollups.roll_up(view.profile, key):
        row = group.rows[0]
        origin = view.explanation.origins[row.index]
        name, usual = label(row, origin), view.usual_of(group.rows)
        if group.key == "framework":
            lines.append(Line(rollups.FRAMEWORK, "framework", group, usual))
        elif group.key == "unexplained":
            lines.append(Line(f"{name}, all {len(group.rows):,}", "unexplained", group, usual))
        else:
            lines.append(Line(name, place(row), group, usual, row.instruction_id, origin))
    return _slowest_first(lines)


def operator_lines(view: View) -> list[Line]:
    return _slowest_first(
        Line(type_label(group.rows[0]), place(group.rows[0]), group, view.usual_of(group.rows))
        for group in rollups.by_operator(view.profile)
    )


def _slowest_first(lines: Iterable[Line]) -> list[Line]:
    return sorted(lines, key=lambda line: -line.usual_ns)


def type_label(row: Row) -> str:
    """What a list by operator type calls a row."""
    return row.type_label if row.does_work or row.role == "other" else rollups.operator_key(row)[0]


def partition_lines(view: View) -> list[Line]:
    """Named by their backend and their place among the method's partitions."""
    groups = rollups.by_partition(view.profile)
    numbers = {key: number for number, key in enumerate(sorted(g.key for g in groups), 1)}
    lines = []
    for group in groups:
        guessed = "XNNPACK" if any(row.xnnpack for row in group.rows) else "Delegate"
        backend = view.explanation.origins[group.rows[-1].index].backend or guessed
        name = f"{backend} #{numbers[group.key]}"
        lines.append(Line(name, "delegate", group, view.usual_of(group.rows), group.key))
    return _slowest_first(lines)


def outside_delegates(view: View) -> list[Row]:
    return [row for row in view.profile.rows if row.partition is None]


def label(row: Row, origin: Origin) -> str:
    """What a list calls a row. The model names an operator that the trace does not."""
    if row.role == "delegate":
        return f"{row.label} (unexplained)"
    return origin.operator if row.kind == UNNAMED and origin.operator else row.label


def place(row: Row) -> Place:
    if row.partition is not None:
        return "unexplained" if row.role == "delegate" else "delegate"
    return "framework" if row.kind == FRAMEWORK else "portable"


def layer_text(origin: Origin | None) -> str:
    if origin is None or origin.layer is None:
        return ""
    return ("~" if origin.inferred else "") + (origin.layer or ROOT)


def source_text(source: str | None) -> str:
    """A source line without its folders, which the list of source lines has room for."""
    return (source or "").rpartition("/")[2]


def shapes_text(origin: Origin | None) -> str:
    if origin is None or not (origin.inputs or origin.outputs):
        return ""
    return f"{' '.join(map(str, origin.inputs))} -> {' '.join(map(str, origin.outputs))}".strip()
