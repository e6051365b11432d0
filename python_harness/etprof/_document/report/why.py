"""Why one run took as long as it did."""

from etprof._analysis.times.one_run import Growth, OneRun
from etprof._analysis.times.rollups import FRAMEWORK
from etprof._document.blocks import Block, Cell, Column, Table, TableRow, Verdict
from etprof._document.report import links, ranking
from etprof._document.report.content import View
from etprof._document.terminal import clip

_HOT = ("moderate", "severe", "critical", "emergency", "shutdown")


def blocks(view: View, index: int, top: int) -> list[Block]:
    """The verdict on the run at `index`, and the `top` operators that added most; 0 shows all."""
    run = view.usual_run.compare(index, top or None)
    headline, *details = sentences(view, run)
    return [Verdict(headline, "bad" if run.is_slow else "", details), _table(view, run)]


def sentences(view: View, run: OneRun) -> list[str]:
    runs, time = view.profile.runs, view.time
    ending = "failed after" if runs.failed[run.index] else "took"
    headline = f"Run {runs.number[run.index]:,} {ending} {time(run.duration_ns)}"
    if run.usual_ns is None:
        headline += ". The trace has no usual run to set it against."
    elif abs(run.extra_ns) <= 0.1 * run.usual_ns:
        headline += f", about the usual {time(run.usual_ns)}."
    else:
        more = "more" if run.extra_ns > 0 else "less"
        headline += f", {time(abs(run.extra_ns))} {more} than the usual {time(run.usual_ns)}."
    return [headline, *(_causes(view, run) if run.is_slow else []), *_circumstances(view, run)]


def _causes(view: View, run: OneRun) -> list[str]:
    texts, time, profile = [], view.time, view.profile
    if run.waited and run.off_cpu_ns:
        others = "" if profile.stays_on_its_thread else ", or waited for other threads or a device"
        texts.append(
            f"It was preempted or blocked{others}: its thread was off the CPU for "
            f"{time(run.off_cpu_ns)} more than usual."
        )
    if view.usual_run.knows_rows and run.growth and (most := run.growth[0]).added_ns > 0:
        name, added = _name(view, most), time(most.added_ns)
        if most.row:
            name += f" at instruction {most.row.instruction_id}"
        if run.waited:
            texts.append(f"That can happen in any operator; {name} grew most, by {added}.")
        elif most.added_ns >= run.extra_ns / 2:
            texts.append(f"{name} added {added}.")
        else:
            texts.append(f"No one operator explains it; {name} grew most, by {added}.")
    if run.off_cpu_ns is not None and not run.waited:
        texts.append(
            "Its thread was on the CPU for most of the extra time, so this is not preemption."
        )
    return texts


def _circumstances(view: View, run: OneRun) -> list[str]:
    profile, texts = view.profile, []
    if profile.runs.first[run.index]:
        texts.append("It was the first run since the model was loaded.")
    if profile.capture and (at := profile.runs.context[run.index]) >= 0:
        context = profile.capture.contexts[at]
        if context.thermal_status in _HOT:
            texts.append(f"The phone was hot: its thermal status was {context.thermal_status}.")
        if context.battery_saver == "on":
            texts.append("The battery saver was on.")
    if profile.only_slow_runs and profile.has_operators and view.usual_run.knows_rows:
        texts.append(
            "Only slow runs were kept, so each operator is set against its best time in those. "
            "One that is slow in all of them adds nothing here: see what it took."
        )
    return texts


def _name(view: View, growth: Growth) -> str:
    row = growth.row
    return clip(ranking.label(row, view.explanation.origins[row.index])) if row else FRAMEWORK


def _table(view: View, run: OneRun) -> Table:
    known = view.usual_run.knows_rows
    longest = max([1, run.extra_ns, *(abs(each.added_ns) for each in run.growth)])
    rows = []
    for each in run.growth:
        row, added = each.row, each.added_ns
        coarse = bool(row and row.whole_microseconds)
        signed = ("+" if added > 0 else "") + view.time(added)
        cells: list[Cell | str] = [
            Cell(signed, added, bar=abs(added) / longest, color="bad" if added > 0 else "good")
            if known
            else "",
            Cell(view.time(each.self_ns, coarse), each.self_ns),
            Cell(view.time(each.usual_ns, coarse), each.usual_ns) if known else "",
            Cell(str(row.instruction_id), row.instruction_id) if row else "",
            Cell(_name(view, each), color=ranking.place(row) if row else "framework"),
            clip(ranking.layer_text(view.explanation.origins[row.index])) if row else "",
        ]
        rows.append(TableRow(cells, key=links.row_key(row)))
    columns = [
        Column("Added"),
        Column("This run"),
        Column("Best" if view.profile.only_slow_runs else "Usual", minor=True),
        Column("Instr", minor=True),
        Column("Operator", text=True),
        Column("Layer", text=True, minor=True),
    ]
    return Table(columns, rows)
