"""What every result is composed of. `formats` lays it out for a terminal, Markdown or a page.

A block holds finished text, in which any name from a file may stand: each format keeps it text.
Numbers beside the text are only for sorting and drawing. In sentences, `backticks` mark code.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

Tone = Literal["", "good", "bad", "muted"]
Color = Literal[
    "accent", "muted", "good", "bad", "purple", "teal",
    "delegate", "unexplained", "portable", "framework",
]  # fmt: skip
Unit = Literal["ns", "cycles", "bytes", ""]


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str
    tone: Tone = ""


@dataclass(frozen=True)
class Note:
    """What a reader must know so as not to misread the numbers."""

    text: str


@dataclass(frozen=True)
class Command:
    """A shell command for the reader to copy. It stays one line, and is never shortened."""

    text: str


@dataclass(frozen=True)
class Verdict:
    """The answer, to be seen first."""

    text: str
    tone: Tone = ""
    details: Sequence[str] = ()


@dataclass(frozen=True)
class Figure:
    label: str
    value: str
    detail: str = ""


@dataclass(frozen=True)
class Figures:
    """Headline numbers: tiles on a page, and elsewhere a line each."""

    items: Sequence[Figure]


@dataclass(frozen=True)
class Advice:
    """One finding, worded."""

    saving: str  #: the most that it can save
    sentence: str
    evidence: str
    change: str
    key: str = ""  #: see Linked


@dataclass(frozen=True)
class Findings:
    items: Sequence[Advice]


@dataclass(frozen=True)
class Column:
    title: str
    #: Aligned left, and shortened if room is scarce. Other columns hold numbers.
    text: bool = False
    #: Left out at a phone's width.
    minor: bool = False
    #: In a Linked: under a filter it shows the time, or the share, of what matches.
    sums: Literal["", "time", "share"] = ""
    #: For a column of intervals: the value at which a line runs through it, such as no change.
    origin: float | None = None


@dataclass(frozen=True)
class Interval:
    """An estimate and its uncertainty. An end may be infinite."""

    low: float
    middle: float
    high: float


@dataclass(frozen=True)
class Cell:
    text: str
    #: What the column sorts by, if not the text. Cells of numbers that have none come last.
    sort: float | None = None
    tone: Tone = ""
    #: On a page: the length of a bar, from 0 to 1.
    bar: float | None = None
    #: On a page: the bar's color, or without a bar that of a dot.
    color: Color | None = None
    #: On a page: an error bar beside the text, on a scale that the whole column shares.
    interval: Interval | None = None
    #: On a page, in place of the text: a bar from one share of the width to another.
    span: tuple[float, float] | None = None


@dataclass(frozen=True)
class TableRow:
    cells: Sequence[Cell | str]
    #: Small print under the row.
    below: Sequence[str] = ()
    #: In a tree: how many rows it lies within, and whether a page starts with it unfolded.
    depth: int = 0
    unfolded: bool = True
    key: str = ""  #: see Linked
    #: The name of a Choice, and the id of the option that a click on the row chooses.
    chooses: tuple[str, str] | None = None
    #: On a page: what a click on the row shows beneath it. Other formats leave it out.
    opens: Sequence[Block] = ()
    #: On a page it stays at the top, however the table is sorted or scrolled. One row may.
    pinned: bool = False


@dataclass(frozen=True)
class Table:
    """A column that is empty throughout is left out, and so is a table without rows."""

    columns: Sequence[Column]
    rows: Sequence[TableRow]
    #: Each row is followed by those within it. A page folds a tree, and sorts any other table.
    tree: bool = False
    #: If not 0, only this many rows are shown. The rest are counted, and a page can open them.
    shown: int = 0

    def cut(self) -> Table:
        """The rows that are shown, and one that counts the rest."""
        if not 0 < self.shown < len(self.rows):
            return self
        rows = self.rows[: self.shown]
        filled, _ = Table(self.columns, rows).filled()
        main = next((column for column in filled if column.text), self.columns[0])
        rest = f"({len(self.rows) - self.shown:,} more)"
        cells = [rest if column is main else "" for column in self.columns]
        return Table(self.columns, [*rows, TableRow(cells)], self.tree)

    def filled(self) -> tuple[list[Column], list[list[Cell]]]:
        """The columns that hold anything, and each row's cells in them."""
        cells = [[Cell(c) if isinstance(c, str) else c for c in row.cells] for row in self.rows]
        kept = [n for n in range(len(self.columns)) if any(row[n].text for row in cells)]
        return [self.columns[n] for n in kept], [[row[n] for n in kept] for row in cells]


@dataclass(frozen=True)
class Series:
    name: str
    x: Sequence[float]  #: rising
    y: Sequence[float]
    color: Color = "accent"
    #: A guide is a dashed line, whose points cannot be pointed at.
    style: Literal["line", "dots", "guide"] = "line"
    #: The ends of each point's error bar, if it has them.
    low: Sequence[float] = ()
    high: Sequence[float] = ()


@dataclass(frozen=True)
class Chart:
    """Only a page draws it: put what it shows into words or a table too."""

    x_title: str
    unit: Unit  #: of y
    series: Sequence[Series]
    #: The name of a Choice whose options' ids are values of x. A click on a point chooses one.
    chooses: str = ""
    #: What y is, such as "tok/s". It follows the values that have no `unit`.
    y_title: str = ""
    #: If x counts things from 0, such as the points of a sweep: their names.
    x_labels: Sequence[str] = ()


@dataclass(frozen=True)
class Slice:
    """How a Timeline shows one event, whenever it occurs."""

    label: str
    color: Color
    details: Sequence[str]
    whole_microseconds: bool
    key: str  #: see Linked; empty for an event that cannot be selected


@dataclass(frozen=True)
class Track:
    """One run. The lists have an entry for each event; `slice` indexes `Timeline.slices`."""

    title: str
    length: int
    slice: Sequence[int]
    start: Sequence[int]
    duration: Sequence[int]
    depth: Sequence[int]


@dataclass(frozen=True)
class Timeline:
    """On a page: the track of the option that a Choice shows, above a reference, on one scale."""

    unit: Unit
    slices: Sequence[Slice]
    tracks: Mapping[str, Track]
    follows: str
    reference: str | None


@dataclass(frozen=True)
class Panel:
    """Blocks under a title. It is left out if none of them shows anything."""

    title: str
    blocks: Sequence[Block]
    #: On a page, beside the title.
    hint: str = ""


@dataclass(frozen=True)
class Beside:
    """Side by side, on a page that is wide enough."""

    blocks: Sequence[Block]


@dataclass(frozen=True)
class Option:
    id: str
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Choice:
    """A page shows one option, at first the first, and keeps its id in the URL under `name`.

    Other formats show every option under its title.
    """

    name: str
    label: str
    options: Sequence[Option]
    tabs: bool = False
    #: What to say when an id is chosen that no option has. "{}" stands for the id.
    missing: str = ""


@dataclass(frozen=True)
class Linked:
    """On a page, these blocks share a search box and a selection.

    The time is made of parts, and each part has the keys of all that it belongs to: its row, its
    layers, a finding. A search or a selection picks parts, so every total under it is exact. A key
    starts with its kind and a colon, and one key of each kind can be selected at a time.
    """

    blocks: Sequence[Block]
    #: For each key: what to call it when it is selected, and the text that a search finds it by.
    names: Mapping[str, tuple[str, str]]
    #: Each part's time in a usual run, and its keys.
    parts: Sequence[tuple[int, Sequence[str]]]
    unit: Unit
    #: For the keys that have a figure of their own: what to say of one in place of its parts' time.
    amounts: Mapping[str, str] = field(default_factory=dict)


Block = (
    Heading
    | Paragraph
    | Note
    | Command
    | Verdict
    | Figures
    | Findings
    | Table
    | Chart
    | Timeline
    | Panel
    | Beside
    | Choice
    | Linked
)


@dataclass(frozen=True)
class Document:
    #: Of the page. Other formats start with the first block.
    title: str
    blocks: Sequence[Block]
