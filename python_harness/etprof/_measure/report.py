"""The report on a trace that the harness has just taken."""

from dataclasses import replace
from pathlib import Path

from etprof._base.files import write_atomically
from etprof._document.report.build import report_on
from etprof._document.report.content import Report
from etprof._measure.prompted import Prompted
from etprof._measure.workload import Workload
from etprof._trace import read


def keep_and_report(trace: Path, destination: Path, workload: Workload | Prompted) -> Report:
    """Copy a job's trace to where the user wants it, and explain it with the workload's files."""
    write_atomically(destination, trace.read_bytes())
    return report_on(replace(read(trace), source=str(destination)), workload.files)
