"""What `report` says of traces that a Java app wrote."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from etprof import read
from support.in_process import run_etprof
from support.paths import MODELS
from support.tools import etprof

TRACES = {"encoder": "encoder_xnnpack", "matmul": "stray_matmul", "refused": "mixed_xnnpack"}


@pytest.fixture(scope="module")
def folder(java, tmp_path_factory):
    folder = tmp_path_factory.mktemp("traces")
    pairs = [(MODELS / f"{model}.pte", folder / trace) for trace, model in TRACES.items()]
    result = java(Path(__file__).with_name("FiftyRuns.java"), *(p for pair in pairs for p in pair))
    assert "[1000, 1000]" in result.stdout
    return folder


def report(trace):
    """The table, and the JSON."""
    table, data = etprof("report", trace, "--top", "0"), etprof("report", trace, "--format", "json")
    assert table.returncode == data.returncode == 0, table.stderr + data.stderr
    return table.stdout, json.loads(data.stdout)


def test_a_delegates_operators_lie_inside_its_call_on_one_timeline(folder):
    trace = read(folder / "encoder")
    events = trace.events
    is_call = events.name == trace.strings.index("DELEGATE_CALL")
    is_inner = events.delegate_debug_id_str >= 0
    assert is_inner.sum() == 50 * 140
    order = np.argsort(events.start_time[is_call])
    starts, ends = events.start_time[is_call][order], events.end_time[is_call][order]
    call = np.searchsorted(starts, events.start_time[is_inner], side="right") - 1
    assert (call >= 0).all()
    assert (events.instruction_id[is_call][order][call] == events.instruction_id[is_inner]).all()
    assert (events.end_time[is_inner] <= ends[call]).all()
    # In a coarser unit than the calls', they would fit too, but explain nothing of them.
    # Whole runs are judged, since XNNPACK counts whole microseconds and a short call has none.
    elapsed = (events.end_time - events.start_time).astype(float)
    inner, calls = (np.bincount(events.run[kind], elapsed[kind]) for kind in (is_inner, is_call))
    assert np.median(inner[calls > 0] / calls[calls > 0]) > 0.01


def test_fifty_runs_add_up_with_the_remainder_as_its_own_row(folder):
    table, data = report(folder / "encoder")
    assert re.search(r"^50 runs: .* in total, .* per run$", table, re.MULTILINE)
    assert "DELEGATE_CALL (unexplained)" in table
    (execute,) = (row for row in data["rows"] if row["name"] == "Method::execute")
    assert (data["runs"], execute["count"]) == (50, 50)
    assert sum(row["self_ns"] for row in data["rows"]) == execute["total_ns"] == data["total_ns"]


def test_a_large_matmul_outside_the_delegate_ranks_first(folder):
    table, data = report(folder / "matmul")
    assert data["rows"][0]["name"] == "native_call_mm.out"
    shares = re.search(r"inside delegates .*\((.*)%\), outside delegates .*\((.*)%\)", table)
    inside, outside = map(float, shares.groups())
    assert 0 < data["profiles"][0]["delegated_ns"] < data["total_ns"] / 2
    assert inside + outside == pytest.approx(100, abs=0.11)
    assert sum(row["self_ns"] for row in data["rows"]) == data["total_ns"]


def test_a_refused_input_is_a_failed_run_in_a_trace_that_still_decodes(folder):
    _, data = report(folder / "refused")
    assert (data["runs"], data["failed_runs"]) == (51, 1)


def test_prompts_and_single_tokens_are_grouped_by_the_shapes_that_ran(java, tmp_path):
    model, trace = MODELS / "prompt_and_decode.pte", tmp_path / "trace"
    java(Path(__file__).with_name("PromptsAndTokens.java"), model, trace)
    result = run_etprof("report", trace, "--model", model, "--format", "json")
    (profile,) = json.loads(result.stdout)["profiles"]
    groups = {str(group["shapes"]): group for group in profile["groups"]}
    prompts, tokens = groups.pop("[[1, 100], [1]]"), groups.pop("[[1, 1], [1]]")
    assert (prompts["runs"], tokens["runs"], groups) == (5, 100, {})
    assert (profile["notes"], len(profile["load_ns"])) == ([], 1)
    assert "int64[1,100] ->" in run_etprof("report", trace, "--model", model, "--details").stdout
