"""Any bytes that are read as a trace give a report whose times add up."""

import json

from etprof import read
from etprof._document.report import as_json as json_report
from etprof._document.report import page
from etprof._document.report.build import render, report_on
from etprof._model.files import ModelFiles
from support.traces import one_of_each_kind

SEEDS = one_of_each_kind()


def exercise(data):
    report = report_on(read(data), ModelFiles())
    for profile in (section.profile for section in report.sections):
        assert sum(row.self_ns for row in profile.rows) == profile.total_ns
        assert (profile.timeline.self_ns >= 0).all()
    json.dumps(json_report.document(report), allow_nan=False)
    for line in render(report, details=True).decode().split("\n"):
        assert len(line) <= 100
        assert line.isprintable()
    json.dumps(page.compose(report, page.Budget()), default=vars, allow_nan=False)
