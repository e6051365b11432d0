"""What a report says of a method, and of a group of its runs, before any list of operators."""

from etprof._analysis.layers.results import Finding
from etprof._analysis.stats import median
from etprof._analysis.times.contexts import shapes_text
from etprof._analysis.times.counted import count_runs
from etprof._analysis.times.groups import RunGroup
from etprof._base.units import plural, shares, size
from etprof._document.blocks import Advice, Cell, Column, Findings, Panel, Table, TableRow
from etprof._document.cells import count_cell, number_cell
from etprof._document.report.content import Section, View
from etprof._document.terminal import clip


def heading(section: Section) -> str:
    facts = ", ".join(section.circumstances)
    return f"{section.title} ({facts})" if facts else section.title


def inputs(group: RunGroup) -> str:
    """The shapes of the group's inputs, as far as they are known."""
    known = [context.shapes for context in group.contexts if context.shapes is not None]
    return clip(shapes_text(*known)) if known else ""


def identity(group: RunGroup) -> str:
    """Such as "tag decode, inputs [1,1] [1]"."""
    facts = {"tag": clip(group.key.tag), "inputs": inputs(group)}
    return ", ".join(f"{name} {text}" for name, text in facts.items() if text)


def load_times(view: View) -> tuple[str, str]:
    """The first load, which also pays for the process's start, and words on any later ones."""
    first, *later = view.profile.load_ns
    others = f"{plural(len(later), 'later load')} {view.time(median(later))}" if later else ""
    return view.time(first), others


def groups(section: Section, top: int, choice: tuple[str, str] | None = None) -> Panel:
    """`choice` is the name of a page's Choice of views, and what their ids start with."""
    if len(section.groups) < 2:
        return Panel("", [])
    shown, rest = section.groups[: top or None], section.groups[top:] if top else ()
    totals = [group.total_ns for group in shown] + [sum(group.total_ns for group in rest)]
    rows = []
    for index, (group, share) in enumerate(zip(shown, shares(totals), strict=False)):
        counted = count_runs(group.contexts) if section.all_runs else None
        spread = counted.steady if counted and counted.steady else group.usual_times
        cells: list[Cell | str] = [
            Cell(share, group.total_ns, bar=group.total_ns / (max(totals) or 1)),
            count_cell(counted.runs if counted else None),
            count_cell(len(group.runs)),
            number_cell(spread.p50 if spread else None, section.time),
            number_cell(spread.p90 if spread else None, section.time),
            clip(str(group.key)),
            inputs(group) if group.key.tag else "",
        ]
        has_view = index < len(section.views)
        chooses = (choice[0], f"{choice[1]}{index + 1}") if choice and has_view else None
        rows.append(TableRow(cells, chooses=chooses))
    if rest:
        kept_runs = count_cell(sum(len(group.runs) for group in rest))
        rows.append(
            TableRow([shares(totals)[-1], "", kept_runs, "", "", f"({len(rest):,} more)", ""])
        )
    columns = [
        Column("Share"),
        Column("Timed"),
        Column("Kept" if section.all_runs else "Runs"),
        Column("p50"),
        Column("p90", minor=True),
        Column("Group", text=True),
        Column("Inputs", text=True, minor=True),
    ]
    title = "Groups of runs" + (
        ": p50 and p90 are of all that were timed" if section.all_runs else ""
    )
    return Panel(title, [Table(columns, rows)], "choose one to see it below")


def finding_key(finding: Finding) -> str:
    return f"finding:{finding.rule}"


def saving(view: View, finding: Finding) -> str:
    time = [view.time(finding.at_stake_ms * 1e6)] if finding.at_stake_ms else []
    return ", ".join(time + ([size(finding.at_stake_bytes)] if finding.at_stake_bytes else []))


def findings(view: View) -> Panel:
    items = [
        Advice(
            saving(view, finding),
            finding.sentence,
            finding.evidence,
            finding.change,
            finding_key(finding) if finding.rows else "",
        )
        for finding in view.explanation.findings
    ]
    return Panel("Findings, with the most that each can save", [Findings(items)])
