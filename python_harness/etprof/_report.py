"""From trace files to a report, and from a report to its reader."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from etprof._analysis.analyse import analyse
from etprof._analysis.profile import Profile
from etprof._errors import EtprofError
from etprof._explain.explain import explain
from etprof._explain.export_files import FileFinder
from etprof._render import table
from etprof._render.content import Report, Section
from etprof._render.terminal import DEFAULT_TOP
from etprof._trace import read

_RENDERERS = {"json": "json_report", "csv": "csv_report", "html": "html", "perfetto": "perfetto"}


def make_report(
    traces: Sequence[Path], model: Path | None = None, etrecord: Path | None = None
) -> Report:
    """Analyse each trace. A bad one goes into `skipped`; if all are bad, this raises."""
    finder = FileFinder(model, etrecord)
    sections: list[Section] = []
    skipped = []
    dropped_runs = 0
    for path, path_parts in _distinguishing_parts(traces).items():
        try:
            profiles = analyse(read(path))
            sections += _explain_each(path, profiles, finder, path_parts)
        except EtprofError as error:
            skipped.append(str(error))
        else:
            dropped_runs += capture.dropped_runs if (capture := profiles[0].capture) else 0
    if not sections:
        raise EtprofError("\nerror: ".join(skipped))
    return Report(tuple(sections), dropped_runs, finder.has_any, tuple(skipped))


def render(
    report: Report, form: str = "table", top: int = DEFAULT_TOP, details: bool = False
) -> bytes:
    """`form` is table, json, csv, html or perfetto. Text is UTF-8."""
    if form == "table":
        return table.render(report, top, details).encode()
    content: str | bytes = import_module(f"etprof._render.{_RENDERERS[form]}").render(report)
    return content.encode(errors="replace") if isinstance(content, str) else content


def _distinguishing_parts(paths: Sequence[Path]) -> dict[Path, int]:
    """A suite gives its traces the same names in each device's folder."""
    distinct = dict.fromkeys(paths)
    endings = Counter(path.parts[start:] for path in distinct for start in range(len(path.parts)))
    return {
        path: 1 + sum(endings[path.parts[start:]] > 1 for start in range(len(path.parts)))
        for path in distinct
    }


def _explain_each(
    trace: Path, profiles: list[Profile], finder: FileFinder, path_parts: int
) -> list[Section]:
    """A trace can hold several models, so the files need to fit only one of its profiles."""
    sections, refusals, fits = [], [], False
    for profile in profiles:
        files = finder.files_for(trace, profile)
        try:
            explanation = explain(profile, files)
            # With no operator and no fingerprint to go by, any record would seem to fit.
            fits |= bool(files.program) or Section(profile, explanation).has_operators
        except EtprofError as refusal:
            refusals.append(refusal)
            note = "The given model or ETRecord is not this method's, so it has no layers."
            explanation = replace(explain(profile), notes=(note,))
        sections.append(Section(profile, explanation, path_parts))
    if refusals and not fits:
        raise refusals[0]
    return sections
