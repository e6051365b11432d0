"""Recorded traces and ETRecords, for tests that alter a model's files."""

import io
import json
import zipfile
from functools import cache

import etprof
from etprof._analysis.times.analyse import analyse
from etprof._document.report import as_json as json_report
from etprof._document.report.build import render, report_on
from support.paths import MODELS, TRACES

#: Each has a model, a record and a trace.
RECORDED = [
    "layers_xnnpack", "mixed_xnnpack", "encoder_xnnpack", "two_linears",
    "variety_xnnpack", "choice", "decoder_faulty", "decoder_mended", "norm_first",
    "llama_custom", "llama_plain",
]  # fmt: skip
GRAPH = "edge_dialect_exported_program/forward"
MEMBERS = ("debug_handle_map", "delegate_map", GRAPH)


@cache
def trace_of(trace):
    """Of a trace's bytes, or of the name of one in traces/explain, real or runtime."""
    if isinstance(trace, str):
        (trace,) = TRACES.glob(f"[er]*/{trace}.etdump*")
    return etprof.read(trace)


@cache
def profile_of(trace):
    (profile,) = analyse(trace_of(trace))
    return profile


def json_members(name):
    """What etprof reads of a record, without the nodes' long histories."""
    with zipfile.ZipFile(MODELS / f"{name}.etrecord") as record:
        members = {member: json.loads(record.read(member)) for member in MEMBERS}
    graph = members[GRAPH]["graph_module"]["graph"]
    for node in graph["nodes"]:
        del node["metadata"]["from_node"]
    kept = {key: graph[key] for key in ("nodes", "tensor_values")}
    return members | {GRAPH: {"graph_module": {"graph": kept}}}


def zipped(members, compression=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in members:
            archive.writestr(zipfile.ZipInfo(name), content, compression)
    return data.getvalue()


def assert_explains(trace, files):
    """Unless the files are refused, their roll-ups add up and the report can be written."""
    report = report_on(trace_of(trace), files)
    (section,) = report.sections
    for roll_up in (
        (section.explanation.layers, section.explanation.sources) if files.record else ()
    ):
        assert sum(part.self_ns for part in roll_up) == section.profile.total_ns
    json.dumps(json_report.document(report), allow_nan=False)
    assert all(line.isprintable() for line in render(report).decode().split("\n"))
