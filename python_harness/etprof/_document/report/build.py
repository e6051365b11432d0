"""From traces to a report, and from a report to its reader."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path

from etprof._analysis.explain import explain
from etprof._analysis.export_files import FileFinder
from etprof._analysis.layers import shapes
from etprof._analysis.layers.results import Explanation
from etprof._analysis.llm_steps import PROBE
from etprof._analysis.llm_times import llm_times
from etprof._analysis.times.analyse import analyse
from etprof._analysis.times.groups import RunGroup, furthest_above_usual, split
from etprof._analysis.times.profile import Profile
from etprof._base.errors import EtprofError
from etprof._document import formats
from etprof._document.blocks import Block
from etprof._document.report import text
from etprof._document.report.content import Report, Section, View
from etprof._document.terminal import DEFAULT_TOP
from etprof._model.files import ModelFiles
from etprof._trace import Trace, read

#: How many of a method's groups get findings and lists of their own.
MAX_VIEWS = 12
SLOWEST = "slowest"

_RENDERERS = {"json": "as_json", "csv": "as_csv", "perfetto": "as_perfetto"}
_NOT_ITS_FILES = "The given model or ETRecord is not this method's, so it has no layers."


def make_report(
    traces: Sequence[Path],
    model: Path | None = None,
    etrecord: Path | None = None,
    run: str | None = None,
) -> Report:
    """Analyse each trace. A bad one goes into `skipped`; if all are bad, this raises.

    `run` chooses one run of each method, by its number or as SLOWEST.
    """
    wanted = None if run is None else _parse_run(run)
    finder = FileFinder(model, etrecord)
    reports, skipped = [], []
    for path, path_parts in _distinguishing_parts(traces).items():
        try:
            reports.append(_report(read(path), partial(finder.files_for, path), path_parts, wanted))
        except EtprofError as error:
            skipped.append(str(error))
    if not reports:
        raise EtprofError("\nerror: ".join(skipped))
    sections = tuple(section for report in reports for section in report.sections)
    if wanted and not any(section.chosen_run for section in sections):
        most = max(len(section.profile.runs) for section in sections)
        fix = f"Choose one from 1 to {most}." if most else "The trace has kept none."
        raise EtprofError(f"--run {run}: there is no such run. {fix}")
    dropped_runs = sum(report.dropped_runs for report in reports)
    return Report(sections, dropped_runs, finder.has_any, tuple(skipped))


def report_on(trace: Trace, files: ModelFiles) -> Report:
    """The report on a trace that has been read, with the files that explain it."""
    report = _report(trace, lambda _: files, path_parts=1, run=None)
    return replace(report, explained=bool(files.program or files.record))


def render(
    report: Report,
    form: str = "table",
    top: int = DEFAULT_TOP,
    details: bool = False,
    before: Sequence[Block] = (),
) -> bytes:
    """`form` is table, markdown, json, csv, html or perfetto. Text is UTF-8.

    The formats that people read start with the blocks `before`.
    """
    if form == "html":
        from etprof._document.report import page

        return page.render(report, before)
    if form not in _RENDERERS:
        return formats.render(text.compose(report, top, details, before), form)
    content: str | bytes = import_module(f"etprof._document.report.{_RENDERERS[form]}").render(
        report
    )
    return content.encode(errors="replace") if isinstance(content, str) else content


def _parse_run(typed: str) -> int | str:
    if (word := typed.strip().lower()) == SLOWEST:
        return word
    digits = word.replace(",", "")  # as reports print it
    if not (digits.isdecimal() and len(digits) < 10 and int(digits)):
        raise EtprofError(f"--run {typed}: names no run. Give its number, from 1, or {SLOWEST}.")
    return int(digits)


def _distinguishing_parts(paths: Sequence[Path]) -> dict[Path, int]:
    """A suite gives its traces the same names in each device's folder."""
    distinct = dict.fromkeys(paths)
    endings = Counter(path.parts[start:] for path in distinct for start in range(len(path.parts)))
    return {
        path: 1 + sum(endings[path.parts[start:]] > 1 for start in range(len(path.parts)))
        for path in distinct
    }


def _report(
    trace: Trace, files_for: Callable[[Profile], ModelFiles], path_parts: int, run: int | str | None
) -> Report:
    """A trace can hold several models, so the files need to fit only one of its profiles."""
    sections: list[Section] = []
    refusals, fits = [], False
    for profile in analyse(trace):
        files = files_for(profile)
        try:
            section = _section(profile, files, path_parts, run)
            # With no operator and no fingerprint to go by, any record would seem to fit.
            fits |= bool(files.program) or profile.has_operators
        except EtprofError as refusal:
            refusals.append(refusal)
            section = _section(profile, ModelFiles(), path_parts, run)
            section = replace(
                section, explanation=replace(section.explanation, notes=(_NOT_ITS_FILES,))
            )
        sections.append(replace(section, is_first_of_trace=not sections))
    if refusals and not fits:
        raise refusals[0]
    return Report(tuple(sections), trace.capture.dropped_runs if trace.capture else 0, False)


def _section(
    profile: Profile, files: ModelFiles, path_parts: int, run: int | str | None
) -> Section:
    model = shapes.dynamic_method(profile, files)

    def explained(runs: Profile) -> Explanation:
        explanation = explain(runs, files, whole=profile)
        known = model and runs.shapes
        return shapes.with_shapes(explanation, model, known) if model and known else explanation

    whole = explained(profile)
    groups = split(profile, by_time=model is not None)
    index = run - 1 if isinstance(run, int) else furthest_above_usual(groups) if run else None
    llm = llm_times(profile, whole, files)
    # Probes were run for one chart, and are no work of the user's to give advice on.
    probes = [g for g in groups if llm and g.key.tag == PROBE and not _holds(g, index)]
    groups.sort(key=lambda group: (not _holds(group, index), group in probes))
    views = tuple(
        View(group.profile, whole if group.profile is profile else explained(group.profile))
        for group in groups[:MAX_VIEWS]
        if len(group.runs) and group not in probes
    )
    views = _without_repeats(views)
    chosen = (
        int(groups[0].runs.searchsorted(index or 0))
        if groups and _holds(groups[0], index)
        else None
    )
    if len(groups) > 1:
        whole = replace(whole, findings=())
    return Section(
        profile,
        whole,
        tuple(groups),
        views,
        path_parts,
        None if chosen is None else (views[0], chosen),
        llm,
    )


def _without_repeats(views: Sequence[View]) -> tuple[View, ...]:
    """A finding about the model's memory is the same in each group, so only the first has it."""
    kept: list[View] = []
    for view in views:
        told = [finding for earlier in kept for finding in earlier.explanation.findings]
        new = tuple(f for f in view.explanation.findings if f.at_stake_ms or f not in told)
        is_same = new == view.explanation.findings
        kept.append(
            view if is_same else View(view.profile, replace(view.explanation, findings=new))
        )
    return tuple(kept)


def _holds(group: RunGroup, run: int | None) -> bool:
    return run is not None and run in group.runs
