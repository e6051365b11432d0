"""The report on a trace that the harness has just taken."""

from dataclasses import replace
from pathlib import Path

from etprof._analysis.analyse import analyse
from etprof._explain.explain import explain
from etprof._files import write_atomically
from etprof._jobs.workload import Workload
from etprof._render.content import Report, Section
from etprof._trace import read


def keep_and_report(trace: Path, destination: Path, workload: Workload) -> Report:
    """Copy a job's trace to where the user wants it, and explain it with the workload's files."""
    write_atomically(destination, trace.read_bytes())
    content = replace(read(trace), source=str(destination))
    sections = tuple(
        Section(profile, explain(profile, workload.files)) for profile in analyse(content)
    )
    dropped_runs = content.capture.dropped_runs if content.capture else 0
    return Report(sections, dropped_runs, explained=True)
