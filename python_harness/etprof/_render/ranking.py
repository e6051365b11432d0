"""The ranked lists that people read, in the terminal and on the page."""

from dataclasses import dataclass
from typing import Any, Literal

from etprof._analysis import rollups
from etprof._analysis.profile import Row
from etprof._explain.results import ROOT, Origin
from etprof._render.content import Section

Place = Literal["delegate", "unexplained", "portable", "framework"]


@dataclass(frozen=True)
class Line:
    label: str
    place: Place
    group: rollups.Group[Any]
    instruction_id: int | None = None
    origin: Origin | None = None

    @property
    def self_ns(self) -> int:
        return self.group.self_ns

    @property
    def calls(self) -> int:
        return sum(row.time.count for row in self.group.rows)

    @property
    def whole_microseconds(self) -> bool:
        return all(row.whole_microseconds for row in self.group.rows)


def event_lines(section: Section, join_calls: bool = False) -> list[Line]:
    """Each operator, kernel and delegate call, then what wraps them as one. They add up."""
    joined = ("framework", "unexplained") if join_calls else ("framework",)
    lines = []
    for group in rollups.roll_up(
        section.profile, lambda row: place(row) if place(row) in joined else row.index
    ):
        row = group.rows[0]
        label = f"{row.name} (unexplained)" if row.role == "delegate" else row.name
        if group.key == "framework":
            lines.append(Line(rollups.FRAMEWORK, "framework", group))
        elif group.key == "unexplained":
            lines.append(Line(f"{label}, all {len(group.rows):,}", "unexplained", group))
        else:
            origin = section.explanation.origins[row.index]
            lines.append(Line(label, place(row), group, row.instruction_id, origin))
    return lines


def operator_lines(section: Section) -> list[Line]:
    return [
        Line(group.key[0], place(group.rows[0]), group)
        for group in rollups.by_operator(section.profile)
    ]


def partition_lines(section: Section) -> list[Line]:
    origins = section.explanation.origins
    return [
        Line(
            origins[group.rows[-1].index].backend or "delegate",
            "delegate",
            group,
            group.key,
        )
        for group in rollups.by_partition(section.profile)
    ]


def place(row: Row) -> Place:
    if row.partition is not None:
        return "unexplained" if row.role == "delegate" else "delegate"
    return "framework" if row.role in ("run", "wrapper") else "portable"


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
