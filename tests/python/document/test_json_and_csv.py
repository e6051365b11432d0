import csv
import io
import json
import re
from pathlib import Path

import pytest

from support.formats import assert_contains
from support.paths import ROOT, TRACES
from support.sample_traces import HOSTILE_NAMES, LAYERS, LAYERS_FILES, MIXED, SOUND, hostile_trace
from support.traces import block, dump_bytes, event, op, run, trace_bytes

STATISTICS = "count", "total_ns", "min_ns", "p50_ns", "p90_ns", "max_ns"


@pytest.fixture
def document(rendered):
    return lambda *traces, **files: json.loads(rendered(*traces, form="json", **files))


def csv_rows(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize("answer", sorted(TRACES.glob("*/*.inspector.csv")), ids=lambda p: p.stem)
def test_json_agrees_with_executorchs_inspector(document, answer):
    (trace,) = answer.parent.glob(answer.name.replace("inspector.csv", "etdump*"))
    report = document(trace)
    ours = {
        (name, row["name"], row["instruction_id"], key): row[key]
        for name, rows in (("Execute", report["rows"]), ("Default", report["loads"]))
        for row in rows
        for key in STATISTICS
    }
    theirs = {
        (row["block"], row["name"], int(row["instruction_id"]), key): float(row[key])
        for row in csv_rows(answer.read_text())
        for key in STATISTICS
    }
    assert ours == pytest.approx(theirs, rel=0, abs=0.051)


@pytest.mark.parametrize("trace", SOUND, ids=lambda path: path.name)
def test_self_times_add_up_to_the_runs(document, trace):
    report = document(trace)
    rows, (profile,) = report["rows"], report["profiles"]
    executes = [row for row in rows if row["name"] == "Method::execute"]
    assert report["runs"] == sum(row["count"] for row in executes)
    assert report["total_ns"] == sum(row["total_ns"] for row in executes)
    for parts in (rows, profile["operators"]):
        assert sum(part["self_ns"] for part in parts) == report["total_ns"]
    assert all(0 <= row["self_ns"] <= row["total_ns"] for row in rows)
    assert sum(part["self_ns"] for part in profile["partitions"]) == (profile["delegated_ns"] or 0)


def test_no_kernel_is_longer_than_its_call(document):
    rows = document(TRACES / "runtime/encoder_xnnpack.etdump")["rows"]
    calls = {row["instruction_id"]: row for row in rows if row["role"] == "delegate"}
    kernels = [row for row in rows if row["role"] == "kernel"]
    assert len(kernels) == 140
    assert all(row["max_ns"] <= calls[row["partition"]]["max_ns"] for row in kernels)


def test_values_that_are_not_times_have_a_key_of_their_own(document):
    report = document(TRACES / "backends/qnn_like.etdump")
    assert report["total_ns"] == 2 * 4_002_000
    assert [row["name"] for row in report["rows"]] == ["DELEGATE_CALL", "Method::execute"]
    assert [value["unit"] for value in report["values"]] == ["us", "count", "bytes", "cycles"]


def test_a_trace_in_cycles_adds_nothing_to_nanoseconds(document):
    events = event("EthosUBackend::execute()", 2, 8), event("Method::execute", 1, 11)
    report = document(dump_bytes(block(*events)), trace_bytes(run(op("add", 5))))
    assert (report["total_ns"], report["profiles"][0]["total_cycles"]) == (5, 10)
    assert [key for key in report["rows"][0] if key.endswith("_ns")] == []


def test_dropped_runs_count_once_for_each_file(document):
    two_models = trace_bytes(run(op("add", 5)), run(op("add", 7), model="b.pte"), dropped_runs=3)
    report = document(two_models, two_models)
    assert (report["runs"], report["dropped_runs"], len(report["profiles"])) == (4, 6, 4)


def test_model_files_add_a_layer_and_a_source_or_null(document):
    assert "layer" not in document(LAYERS)["rows"][0]
    rows = {row["name"]: row for row in document(LAYERS, **LAYERS_FILES)["rows"]}
    convolution, execute = rows["Convolution (NHWC, F32) IGEMM #1"], rows["Method::execute"]
    assert convolution["layer"] == "wide"
    assert re.fullmatch(r"model.py:\d+", convolution["source"])
    assert (execute["layer"], execute["source"]) == (None, None)


def test_the_manual_names_every_key(document):
    def keys(value):
        if isinstance(value, dict):
            return set(value).union(*map(keys, value.values()))
        return set().union(*map(keys, value)) if isinstance(value, list) else set()

    others = TRACES / "forms/legacy.etdp", TRACES / "backends/qnn_like.etdump"
    counted = trace_bytes(run(op("add", 5)))
    printed = keys([document(LAYERS, **LAYERS_FILES), document(*others, counted, run="1")])
    manual = "".join(
        (ROOT / f"docs/{page}.md").read_text("utf-8") for page in ("formats", "reports")
    )
    assert printed - set(re.findall(r"`(\w+)`", manual)) == set()


def test_json_holds_hostile_names_exactly_and_prints_no_control_character(rendered):
    text = rendered(hostile_trace(), form="json")
    assert text.replace("\n", "").isprintable()
    assert {row["name"] for row in json.loads(text)["rows"]} >= set(HOSTILE_NAMES)


def test_csv_holds_the_rows_of_the_json(rendered, document):
    keys = "name", "instruction_id", "self_ns", *STATISTICS
    assert [[row[key] for key in keys] for row in csv_rows(rendered(MIXED, form="csv"))] == [
        [str(row[key]) for key in keys] for row in document(MIXED)["rows"]
    ]
    first = csv_rows(rendered(LAYERS, form="csv", **LAYERS_FILES))[0]
    assert (first["layer"], first["outputs"]) == ("wide", "float32[1,64,64,16]")
    assert rendered(TRACES / "forms/no_runs.etdump", form="csv").startswith('"name",')


@pytest.mark.parametrize("separator", ",;")
def test_no_csv_cell_is_a_formula(rendered, separator):
    text = rendered(hostile_trace(), form="csv")
    assert text.replace("\n", "").isprintable()
    assert text.count("\n") == 1 + len(csv_rows(text))
    assert "'=1+1" in [row["name"] for row in csv_rows(text)]
    for row in csv.reader(io.StringIO(text), delimiter=separator):
        assert [cell for cell in row if re.match(r"\s*[-+=@]", cell)] == []


@pytest.mark.parametrize(
    ("sample", "traces", "files"),
    [
        (
            "v1",
            [
                "formats/trace/v1.etdump",
                "traces/backends/qnn_like.etdump",
                "traces/forms/legacy.etdp",
            ],
            {},
        ),
        ("v1-explained", ["traces/explain/layers_xnnpack.etdump"], LAYERS_FILES),
    ],
)
def test_todays_json_contains_the_first_releases(document, monkeypatch, sample, traces, files):
    monkeypatch.chdir(ROOT / "tests")
    stored = json.loads(Path(f"formats/report/{sample}.json").read_text("utf-8"))
    assert_contains(document(*map(Path, traces), **files), stored)
