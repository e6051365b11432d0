"""The verdict on a release as blocks for people, or as JSON."""

from collections.abc import Iterator
from dataclasses import asdict

from etprof._analysis.verdicts.judgement import FAILURES
from etprof._base.units import duration, percent, plural
from etprof._commands.fleet.gap_table import gap_table
from etprof._commands.fleet.querying.losses import describe_losses
from etprof._commands.fleet.release.results import Explanation, PhoneState, Release, Side
from etprof._document import formats
from etprof._document import judgement as wording
from etprof._document.blocks import (
    Block,
    Column,
    Command,
    Document,
    Note,
    Panel,
    Paragraph,
    Table,
    TableRow,
    Tone,
    Verdict,
)
from etprof._document.cells import count_cell, number_cell

JSON_VERSION = 1
#: A change in the share of hot runs, or of those with battery saver on, is told from this size.
_STATE_MOVED = 0.05
#: A page holds up to this many rows of slices, and starts by showing this many.
_PAGE_ROWS, _FIRST_ROWS = 2000, 10
_DEATHS = "Processes that died"


def render(release: Release, form: str, top: int) -> bytes:
    """`form` is table, json, markdown or html. `top` limits the slices, except on a page."""
    if form == "json":
        return formats.json_bytes(_as_json(release))
    judgement, on_a_page = release.judgement, form == "html"
    subject = release.methods[0] if len(release.methods) == 1 else "All models"
    overall = Panel(f"{subject}, with the mix of slices held fixed", [_overall(release)])
    why = [_explanation(each, on_a_page) for each in release.explanations]
    if on_a_page:
        slices = list(dict.fromkeys([*judgement.worse, *judgement.slices]))[:_PAGE_ROWS]
        table = wording.changes_table(slices, shown=_FIRST_ROWS)
        unmatched = wording.unmatched_table(judgement.unmatched[:_PAGE_ROWS], shown=_FIRST_ROWS)
        body = [overall, Panel("Slices, the worst first", [table]), *why]
        body.append(Panel("Slices with no counterpart", [unmatched]))
    else:
        # Slices that are within the limit or too thin would bury those that matter.
        changed = [*judgement.worse, *(p for p in judgement.slices if p.verdict == "faster")]
        body = [*why, overall, Panel("Slices that changed", [wording.changes_table(changed, top)])]
    blocks: list[Block] = [_verdict(release), *body, Panel("Uploads", [_sides(release)])]
    title = f"{release.after.version} against {release.before.version}"
    return formats.render(Document(title, [*blocks, *map(Note, _notes(release))]), form)


def _verdict(release: Release) -> Verdict:
    judgement = release.judgement
    details = [*wording.more_deaths(release.deaths), *wording.worse(judgement)]
    # The whole may be worse although no slice alone shows it.
    is_told = judgement.worse and len({part.slice for part in judgement.slices}) == 1
    details += [
        wording.describe(part)
        for part in (() if is_told else judgement.overall)
        if part.figure in ("p50_ns", "ttft_ns", "decode_tokens_per_s")
        or (part.verdict == "slower" and not judgement.worse)
    ]
    details += _state_changes(release.before.state, release.after.state)
    text, tone = _headline(release)
    return Verdict(text, tone, details)


def _headline(release: Release) -> tuple[str, Tone]:
    new, old, limit = (
        release.after.version,
        release.before.version,
        release.judgement.rules.fail_above,
    )
    if release.is_worse:
        return f"Gate FAILED: {new} is worse than {old}, at a limit of {limit:g}%.", "bad"
    if release.cannot_tell:
        gate = "Gate FAILED" if release.fails else "Gate passed by --pass-unclear"
        judgement = release.judgement
        doubt = wording.doubt(judgement) if judgement.cannot_tell else wording.DOUBT_OF_DEATHS
        return (
            f"{gate}: cannot tell whether {new} is worse than {old}: {doubt}.",
            "bad" if release.fails else "muted",
        )
    if limit is not None:
        scope = wording.scope(release.judgement)
        return f"Gate passed: {new} is within {limit:g}% of {old}{scope}.", "good"
    headlines: dict[str, tuple[str, Tone]] = {
        "slower": (f"{new} is worse than {old}.", "bad"),
        "faster": (f"{new} is faster than {old}.", "good"),
        "same": (f"No change between {old} and {new}.", ""),
    }
    unclear = f"No change beyond noise between {old} and {new}."
    if release.judgement.is_blind:
        unclear = (
            f"Cannot tell whether {new} is worse than {old}: {wording.doubt(release.judgement)}."
        )
    return headlines.get(release.verdict, (unclear, "muted"))


def _state_changes(before: PhoneState, after: PhoneState) -> Iterator[str]:
    for what, old, new in (
        ("Runs on a hot phone", before.hot_share, after.hot_share),
        ("Runs with battery saver on", before.battery_saver_share, after.battery_saver_share),
    ):
        if old is not None and new is not None and abs(new - old) >= _STATE_MOVED:
            yield f"{what} went from {old:.0%} to {new:.0%}, which changes times too."


def _overall(release: Release) -> Table:
    table = wording.changes_table(release.judgement.overall)
    rows = list(table.rows)
    for row in wording.changes_table(release.deaths.overall if release.deaths else ()).rows:
        cells = [_DEATHS if cell == wording.figure_title(FAILURES) else cell for cell in row.cells]
        rows.append(TableRow(cells))
    return Table(table.columns, rows)


def _explanation(found: Explanation, on_a_page: bool) -> Panel:
    blocks: list[Block] = []
    if gap := found.gap:
        run = "On average, a run that was kept" if gap.slow_runs_only else "A usual run"
        blocks.append(Paragraph(f"{run} takes {duration(gap.extra_ns)} longer."))
        blocks.append(gap_table(gap, ("After", "Before"), on_a_page))
    blocks += map(Paragraph, _state_changes(found.before, found.after))
    if found.command:
        blocks += [Paragraph("To see it by layer:"), Command(found.command)]
    return Panel(wording.slice_name(found.part.slice), blocks)


def _sides(release: Release) -> Table:
    def row(side: Side) -> TableRow:
        counts = side.failed_runs, side.died_runs, side.cancelled, sum(side.lost_runs.values())
        shares = side.state.hot_share, side.state.battery_saver_share
        return TableRow(
            [
                side.version,
                *map(count_cell, (side.processes, side.runs)),
                *(count_cell(count or None) for count in counts),
                *(number_cell(share, percent) for share in shares),
            ]
        )

    columns = [
        Column("Version", text=True),
        *map(Column, ("Processes", "Runs", "Failed", "Died")),
        *(Column(title, minor=True) for title in ("Cancelled", "Lost", "Hot", "Battery saver")),
    ]
    return Table(columns, [row(release.before), row(release.after)])


def _notes(release: Release) -> Iterator[str]:
    yield from wording.remarks(release.judgement)
    if (renamed := release.judgement.renamed) and renamed[0].method != renamed[1].method:
        yield "If a model's file was renamed, say so with --same-model OLD=NEW."
    if release.judgement.overall and not release.judgement.sizes_known:
        yield wording.UNKNOWN_SIZES
    for side in release.before, release.after:
        if side.died_runs:
            reasons = ", ".join(
                f"{why} {runs:,}" for why, runs in list(side.exit_reasons.items())[:8]
            )
            yield f"In {side.version}, the app died in {plural(side.died_runs, 'run')}: {reasons}."
        if side.lost_runs:
            lost = describe_losses(side.lost_runs)
            yield f"Runs of {side.version} that phones could not upload: {lost}."
    yield from release.notes


def _as_json(release: Release) -> dict[str, object]:
    rules = release.judgement.rules
    gate = {
        "fail_above": rules.fail_above,
        "fail_unclear": rules.fail_unclear,
        "cannot_tell": release.cannot_tell,
        "fails": release.fails,
    }
    explanations = [
        {
            **each.part.slice._asdict(),
            "figure": each.part.figure,
            **{name: value for name, value in asdict(each).items() if name != "part"},
        }
        for each in release.explanations
    ]
    verdict = _verdict(release)
    return {
        "version": JSON_VERSION,
        "verdict": release.verdict,
        "summary": [verdict.text, *verdict.details],
        "gate": None if rules.fail_above is None else gate,
        "before": asdict(release.before),
        "after": asdict(release.after),
        **wording.as_json(release.judgement),
        "deaths": wording.as_json(release.deaths) if release.deaths else None,
        "explanations": explanations,
        "methods": release.methods,
        "renamed_models": release.renamed_models,
        "notes": list(_notes(release)),
    }
