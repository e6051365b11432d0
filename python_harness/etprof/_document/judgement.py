"""A verdict over slices, as sentences, tables and JSON. `compare` and `fleet` share it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

from etprof._analysis.verdicts.figures import FIGURES
from etprof._analysis.verdicts.intervals import Change
from etprof._analysis.verdicts.judgement import FAILURES, Judgement, SliceChange, Unmatched
from etprof._analysis.verdicts.slices import WHOLE, Slice
from etprof._base.units import duration, percent, plural, token_rate
from etprof._document.blocks import Cell, Column, Interval, Table, TableRow, Tone

TONES: dict[str | None, Tone] = {"faster": "good", "slower": "bad"}
JUDGED = [
    Column("Change", origin=0.0),
    Column("Interval", minor=True),
    Column("Verdict", text=True),
]

UNKNOWN_SIZES = (
    "The sizes of the inputs are unknown, so larger inputs would look like a slowdown. An app "
    "allows them in remote traces with Limits.withShapes(true)."
)

DOUBT_OF_DEATHS = "more processes may have died inside a run"
_MOST_LISTED = 5
_MUCH_UNMATCHED = 0.05
_MIXES = {"method": "methods", "tag": "tags", "sizes": "input sizes", "phone": "phones"}
_SUBJECTS = {
    "p50_ns": "the usual run",
    "p90_ns": "the 90th percentile",
    "ttft_ns": "the first token",
    "decode_tokens_per_s": "decoding",
    "prefill_tokens_per_s": "the prefill",
}


def amounts(change: Change) -> tuple[str, str]:
    """A change of time and its interval in one notation: percentages, or factors if it is large."""
    if -80 < change.percent < 400:
        return percentage(change.percent), f"{percentage(change.low)} to {percentage(change.high)}"
    middle, low, high = map(_factor, (change.percent, change.low, change.high))
    if change.high < 0:
        low, high = high, low
    start = low[0] if low[1] == high[1] else " ".join(low)
    return " ".join(middle), f"{start} to {' '.join(high)}"


def percentage(change: float) -> str:
    return f"{round(change, 1) + 0.0:+,.1f}%"


def _factor(change: float) -> tuple[str, str]:
    ratio = max(1 + change / 100, 1e-15)
    factor, words = (1 / ratio, "times faster") if ratio < 1 else (ratio, "times slower")
    return f"{factor:,.{0 if factor >= 9.95 else 1}f}", words


def slice_name(name: Slice) -> str:
    """Such as "Pixel 8, forward, [1,512]". Parts that are unknown, or cover all, are left out."""
    return ", ".join(filter(None, (name.phone, name.method, name.tag, name.sizes))) or "All runs"


def figure_title(figure: str) -> str:
    return "Failures" if figure == FAILURES else FIGURES[figure].title


def figure_value(figure: str, value: float) -> str:
    if figure == FAILURES:
        return percent(value)
    unit = FIGURES[figure].unit
    return token_rate(value) if unit == "rate" else duration(value, unit)


def describe(part: SliceChange) -> str:
    """Such as "Pixel 8, [1,512]: the usual run went from 10.0 ms to 18.0 ms, +80.0% (...)." """
    before, after = (figure_value(part.figure, side.value) for side in (part.before, part.after))
    subject = "failures" if part.figure == FAILURES else _SUBJECTS[part.figure]
    start = f"{slice_name(part.slice)}: {subject} went from {before} to {after}"
    if part.figure == FAILURES:
        return f"{start} of the runs."
    middle, interval = amounts(part.change)
    a_token = " in time for a token" if FIGURES[part.figure].unit == "rate" else ""
    return f"{start}, {middle}{a_token} ({interval})."


def worse(judgement: Judgement, most: int = _MOST_LISTED) -> list[str]:
    """A sentence for each part that got worse. A slice's 90th percentile is left out if its
    usual run is slower too."""
    slower = {part.slice for part in judgement.worse if part.figure == "p50_ns"}
    parts = [p for p in judgement.worse if p.figure != "p90_ns" or p.slice not in slower]
    more = len(parts) - most
    return [*map(describe, parts[:most]), *[f"{more:,} more got worse."] * (more > 0)]


def more_deaths(deaths: Judgement | None) -> list[str]:
    """A sentence for each part in which more processes died, or else one for the whole."""
    if deaths is None:
        return []
    parts = deaths.worse[:3] or [part for part in deaths.overall if part.verdict == "slower"]
    return [
        f"{slice_name(part.slice)}: processes that died inside a run went "
        f"from {percent(part.before.value)} to {percent(part.after.value)}."
        for part in parts
    ]


def doubt(judgement: Judgement) -> str:
    """Why a gate cannot tell, as a clause."""
    if not any(each.figure != FAILURES for each in judgement.overall):
        return "the two sides have no timed runs that are alike"
    if judgement.mostly_unmatched:
        return "most processes of the second side ran nothing that the first side ran"
    if judgement.unmatched_fail:
        failing = sorted(judgement.unmatched, key=lambda each: (each.side != "after", -each.failed))
        return f"runs that have no counterpart fail, most of all {slice_name(failing[0].slice)}"
    if judgement.renamed:
        old, new = map(slice_name, judgement.renamed)
        return f"the runs of ({new}) have no counterpart, and may be those of ({old}) renamed"
    part, limit = judgement.having("unclear")[0], judgement.rules.fail_above
    is_named = part.slice != WHOLE and len({each.slice for each in judgement.slices}) > 1
    where = f" of {slice_name(part.slice)}" if is_named else ""
    if part.figure == FAILURES:
        rates = f"{percent(part.before.value)} to {percent(part.after.value)}"
        return f"failures{where} went from {rates}, which may be noise"
    subject, interval = _SUBJECTS[part.figure], amounts(part.change)[1]
    return f"the change in {subject}{where} ({interval}) may be above the limit of {limit:g}%"


def scope(judgement: Judgement) -> str:
    """Words that limit a passed gate's claim to what was judged, if much was not."""
    left_out = judgement.unmatched_shares[1]
    if left_out < _MUCH_UNMATCHED:
        return ""
    return f", in the {1 - left_out:.0%} of the runs that have a counterpart"


def remarks(judgement: Judgement) -> Iterator[str]:
    """What a reader must know beside the verdict: the mix, and what could not be judged."""
    for part, plural_name in _MIXES.items():
        if moved := [each for each in judgement.mix if each.part == part][:3]:
            listed = "; ".join(
                f"{each.name or 'unknown'} from {each.before:.0%} to {each.after:.0%}"
                for each in moved
            )
            yield f"The mix of {plural_name} changed, which is no slowdown: {listed}."
    if judgement.unmatched:
        before, after = map(percent, judgement.unmatched_shares)
        yield (
            f"{before} of the runs before and {after} of those after had no counterpart on the "
            f"other side: {_listed([each.slice for each in judgement.unmatched])}."
        )
    if thin := judgement.thin:
        yield (
            f"{plural(len(thin), 'slice has', 'slices have')} too few processes to be judged "
            f"alone: {_listed(thin)}."
        )


def _listed(names: Sequence[Slice]) -> str:
    more = len(names) - _MOST_LISTED
    return "; ".join([*map(slice_name, names[:_MOST_LISTED]), *[f"and {more:,} more"] * (more > 0)])


def judged_cells(change: Change | None, verdict: str, fails: bool = False) -> list[Cell]:
    """The cells under `JUDGED`, for a change of time."""
    said = Cell("FAILS" if fails else verdict, tone="bad" if fails else TONES.get(verdict, "muted"))
    if change is None:
        # What is gone lost all its time.
        return [Cell("", -100 if verdict == "gone" else None), Cell(""), said]
    middle, interval = amounts(change)
    # On a logarithmic scale, twice as fast lies as far from no change as twice as slow.
    ends = (change.low, change.percent, change.high)
    bar = Interval(*(math.log(max(1 + each / 100, 1e-15)) for each in ends))
    return [Cell(middle, change.percent, interval=bar), Cell(interval, change.low), said]


def changes_table(parts: Sequence[SliceChange], shown: int = 0) -> Table:
    """For `Judgement.overall` or `Judgement.slices`, or some of them."""
    overall = "Overall" if any(part.slice != WHOLE for part in parts) else ""

    def line(part: SliceChange) -> TableRow:
        sides = part.before, part.after
        verdict = (
            "too thin" if part.outcome == "thin" and part.verdict == "unclear" else part.verdict
        )
        judged = judged_cells(part.change, verdict, part.outcome == "failed")
        title = figure_title(part.figure)
        if part.figure != FAILURES and FIGURES[part.figure].unit == "rate":
            title += ", time a token"  # Beside two rates, the change would seem reversed.
        if part.figure == FAILURES:
            middle, low, high = (f"{each:+.1f}" for each in asdict(part.change).values())
            said = {"slower": "more", "faster": "fewer"}.get(judged[2].text, judged[2].text)
            judged = [
                replace(judged[0], text=f"{middle} points"),
                Cell(f"{low} to {high}"),
                Cell(said, tone=judged[2].tone),
            ]
        return TableRow(
            [
                overall if part.slice == WHOLE else slice_name(part.slice),
                title,
                Cell(" / ".join(f"{side.processes:,}" for side in sides), part.after.processes),
                *(Cell(figure_value(part.figure, side.value), side.value) for side in sides),
                *judged,
            ]
        )

    names = [Column("Slice", text=True), Column("Figure", text=True)]
    sizes = [Column(title, minor=True) for title in ("Processes", "Before", "After")]
    return Table([*names, *sizes, *JUDGED], list(map(line, parts)), shown=shown)


def unmatched_table(parts: Sequence[Unmatched], shown: int = 0) -> Table:
    columns = [Column("Slice", text=True), Column("Only", text=True)]
    rows = [
        TableRow(
            [
                slice_name(part.slice),
                part.side,
                *(Cell(f"{count:,}", count) for count in (part.processes, part.runs, part.failed)),
            ]
        )
        for part in parts
    ]
    return Table(
        [*columns, Column("Processes"), Column("Runs"), Column("Failed")], rows, shown=shown
    )


def as_json(judgement: Judgement) -> dict[str, object]:
    """docs/compare.md describes these keys."""

    def flat(part: SliceChange | Unmatched) -> dict[str, object]:
        fields = asdict(part)
        return {**fields.pop("slice")._asdict(), **fields}

    return {
        "worse": list(map(flat, judgement.worse)),
        "overall": list(map(flat, judgement.overall)),
        "slices": list(map(flat, judgement.slices)),
        "unmatched": list(map(flat, judgement.unmatched)),
        "unmatched_share": dict(zip(("before", "after"), judgement.unmatched_shares, strict=True)),
        "mix": list(map(asdict, judgement.mix)),
        "sizes_known": judgement.sizes_known,
    }
