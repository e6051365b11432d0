"""Any bytes that are read as a trace give a report whose times add up."""

import json

from etprof import read
from etprof._analysis.analyse import analyse
from etprof._explain.explain import explain
from etprof._render import html_data, json_report, table
from etprof._render.content import Report, Section
from support.traces import one_of_each_kind

SEEDS = one_of_each_kind()


def exercise(data):
    profiles = analyse(read(data))
    for profile in profiles:
        assert sum(row.self_ns for row in profile.rows) == profile.total_ns
        assert (profile.timeline.self_ns >= 0).all()
    report = Report(tuple(Section(p, explain(p)) for p in profiles), 0, explained=False)
    json.dumps(json_report.document(report), allow_nan=False)
    for line in table.render(report, details=True).split("\n"):
        assert len(line) <= 100
        assert line.isprintable()
    for section in report.sections:
        json.dumps(html_data.chart_data(section, html_data.Budget()), allow_nan=False)
