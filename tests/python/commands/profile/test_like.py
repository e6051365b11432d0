"""`profile --like TRACE`, and the recorder's own cost."""

import json
from pathlib import Path

import pytest

from etprof import read
from etprof._analysis.times.analyse import analyse
from etprof._measure.recorder_cost import RecorderCost, recorder_cost
from etprof._model.program import read_program
from support.in_process import run_etprof, unwrapped
from support.paths import MODELS, TRACES
from support.tools import assert_refused
from support.traces import op, run, write_trace

MS = 1_000_000
MASKED = MODELS / "masked.pte"


def runs(length, ms, count, **facts):
    shapes = [[1], [1, length], [1, length]]
    model = {"model": "app.pte", "fingerprint": read_program(MASKED).fingerprint, "threads": 3}
    return [run(op("mul", ms * MS), **{"shapes": shapes, "sequence": 5, **model, **facts})] * count


def field(*all_runs, **options):
    return write_trace(Path("field.etdump"), *all_runs, labels={"device": "Galaxy A54"}, **options)


def like(trace, *options, model=MASKED):
    return run_etprof("profile", model, "--like", trace, "--runs", 3, "--device", "host", *options)


def measured(*arguments, **options):
    result = like(*arguments, "--format", "json", **options)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["measured"]


def lab_shapes():
    return {context.shapes[1] for context in read("masked.etdump").capture.contexts}


def test_it_runs_the_shapes_that_took_most_time_on_the_traces_threads():
    other_model = runs(64, 900, 9, model="other.pte", fingerprint="1" * 16)
    failed = runs(60, 900, 9, error=1)
    found = measured(field(*runs(8, 1, 30), *runs(48, 20, 4), *other_model, *failed))
    assert lab_shapes() == {(1, 48)} and found["timing"]["threads"] == 3
    assert (found["field"]["runs"], found["field"]["same_model"]) == (4, True)
    assert found["field"]["p50_ns"] == pytest.approx(20 * MS, rel=0.02)
    ratio = found["field"]["p50_ns"] / found["timing"]["p50_ns"]
    [line] = [note for note in found["notes"] if note.startswith("In the field")]
    assert "(field.etdump, on Galaxy A54): median 20" in line and f"{ratio:,.2f} times" in line
    assert any("another device" in note for note in found["notes"])


def test_a_chosen_shape_is_set_against_all_the_runs_of_that_shape_kept_or_not():
    trace = field(*runs(8, 1, 30, fate="counted"), *runs(8, 50, 2), *runs(48, 200, 4))
    found = measured(trace, "--shape", "1x8", "--threads", 1)
    assert lab_shapes() == {(1, 8)} and found["timing"]["threads"] == 1
    assert found["field"]["runs"] == 32
    assert found["field"]["p50_ns"] == pytest.approx(MS, rel=0.02)
    assert any("on 3 threads, and this on 1" in note for note in found["notes"])


def test_a_monitors_trace_gets_the_official_modules_threads(monkeypatch):
    monkeypatch.setattr(
        "etprof._measure.launcher.official_threads", lambda _, official: len(official.value)
    )
    found = measured(field(*runs(8, 1, 3, threads=0, fingerprint=""), level="runs"))
    assert found["timing"]["threads"] == len("Module")
    assert found["field"]["same_model"] is None
    assert any("has no thread count" in note for note in found["notes"])


def test_another_file_can_be_run_like_the_apps_and_that_is_said():
    result = like(field(*runs(8, 1, 3, fingerprint="1" * 16)))
    assert "of another model file" in unwrapped(result.stdout)


def test_runs_of_unknown_shapes_are_not_set_against_the_lab():
    trace = field(*runs(8, 1, 3, shapes=None))
    assert_refused(like(trace), "does not say which shapes", "--shape")
    assert measured(trace, "--shape", "1x8")["field"]["p50_ns"] is None


def test_a_static_model_and_a_trace_from_executorchs_own_writer():
    found = measured(
        TRACES / "runtime" / "mixed_xnnpack.etdump", model=MODELS / "mixed_xnnpack.pte"
    )
    assert found["field"]["runs"] > 0 and found["field"]["device"] is None


def test_a_sweep_takes_the_shape_and_tells_the_fields_time():
    result = like(field(*runs(8, 1, 3)), "--threads", "1,2")
    assert result.returncode == 0 and result.stderr.count("1x8,1x8: In the field") == 1


def test_a_trace_that_does_not_fit_is_refused_before_anything_runs(nothing_runs):
    assert_refused(like(field(*runs(8, 1, 3)), "--shape", "1x9"), "none of its runs", "1,1x8,1x8")
    assert_refused(like(field(*runs(99, 1, 3))), "1x99", "does not take")
    assert_refused(like(field(*runs(8, 1, 3, method="encode"))), "of encode, not of forward")
    assert_refused(like(field(*runs(8, 1, 3)), model=MODELS / "add.pte"), "none of its runs")
    two = [*runs(8, 1, 1, fingerprint="1" * 16), *runs(8, 1, 1, fingerprint="", model="b.pte")]
    assert_refused(like(field(*two)), "app.pte, b.pte", "none of them")
    assert_refused(like(field(*runs(8, 1, 3)), "-o", "field.etdump"), "overwrite")
    assert_refused(like("absent.etdump"), "absent.etdump")


def test_the_recorders_cost_is_measured_and_told_for_a_model_of_tiny_operators():
    command = ["profile", MODELS / "chain400.pte", "--device", "host", "--format", "json"]
    found = json.loads(run_etprof(*command).stdout)["measured"]
    cost = RecorderCost(**found["recorder_cost"])
    [profile] = analyse(read("chain400.etdump"))
    assert cost.ns_per_event > 0
    assert cost.share == pytest.approx(801 * cost.ns_per_event / found["timing"]["p50_ns"])
    assert all(f"Note: {caveat}" in found["notes"] for caveat in cost.caveats())
    assert recorder_cost(None, profile, 1000 * MS, None) is None


def test_only_a_high_cost_is_told():
    assert RecorderCost(20, 0.01).caveats() == []
    [caveat] = RecorderCost(900, 0.4).caveats()
    assert "900 ns an event" in caveat and "40.0%" in caveat


def test_one_shape_from_a_probe_stands_for_all_the_dynamic_inputs():
    trace = field(*runs(8, 1, 30, shapes=[[1, 8]]), *runs(48, 20, 4, shapes=[[1, 48]]))
    assert measured(trace)["field"]["runs"] == 4 and lab_shapes() == {(1, 48)}
    assert measured(trace, "--shape", "1x8")["field"]["runs"] == 30
    assert_refused(like(field(*runs(8, 1, 3, shapes=[[8]]))), "recorded 1 shape", "has 3 inputs")
