"""Comparing traces and folders of them."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from support.in_process import run_etprof, unwrapped
from support.paths import MODELS, TRACES
from support.tools import assert_refused, etprof
from support.traces import delegate, kernel, load, op, run, write_trace

REAL = TRACES / "real"
MS = 1_000_000


def trace(name, *steps, labels=None, **facts):
    return write_trace(Path(name), *[run(*steps, **facts)] * 4, labels=labels or {})


def near(milliseconds, count):
    """Times that differ by a little, as processes' do."""
    return [milliseconds * MS + 10_000 * (7 * index % count) for index in range(count)]


def test_one_model_in_two_processes_cannot_be_gated_at_ten_percent():
    sides = REAL / "minilm_xnnpack.etdump.gz", REAL / "minilm_xnnpack_again.etdump.gz"
    assert_refused(run_etprof("compare", *sides, "--fail-above", 10), "four or more processes")
    result = etprof("compare", *sides, "--fail-above", 10, "--pass-unclear")
    assert (result.returncode, result.stderr) == (0, "")
    said = unwrapped(result.stdout)
    assert "Cannot tell: +28.5% (allowing for noise, -4.8% to +73.4%)" in said
    assert "Gate passed, although it cannot tell: the change in the usual run" in said
    assert "The sizes of the inputs are unknown" in said
    assert "too few processes" in said
    assert "beyond a floor of +35% or -26%" in said
    assert "Most operators moved together" in said


def test_losing_the_delegate_fails_the_gate_and_rows_match_across_backends(compare):
    sides = REAL / "resnet18_xnnpack.etdump.gz", REAL / "resnet18_cpu.etdump.gz"
    found = compare(*sides, "--fail-above", 10)
    assert (found["exit_code"], found["verdict"], found["gate"]["fails"]) == (1, "slower", True)
    first = found["rows"][0]
    assert (first["kind"], first["verdict"]) == ("convolution", "slower")
    assert first["after_ns"] / first["before_ns"] == pytest.approx(339, abs=1)
    assert found["by_name"]["delegate"]["verdict"] == "gone"
    assert found["by_name"]["batch_norm"]["verdict"] == "new"
    for row in found["rows"]:
        if row["before_ns"] and row["after_ns"]:
            assert row["change"]["low"] < row["change"]["percent"] < row["change"]["high"]
    assert compare(*sides)["exit_code"] == 0
    backwards = compare(*reversed(sides), "--fail-above", 10)
    assert (backwards["exit_code"], backwards["verdict"]) == (0, "faster")


def test_rows_match_by_layer_across_exports(compare):
    names = "decoder_faulty", "decoder_mended"
    sides = [TRACES / "explain" / f"{name}.etdump" for name in names]
    before, after = (MODELS / f"{name}.pte" for name in names)
    found = compare(*sides, "--before-model", before, "--after-model", after)
    assert found["matched_by"] == "layer and kind"
    assert found["by_name"]["head matmul"]["verdict"] == "faster"
    assert found["by_name"]["mlp.1 pow"]["verdict"] == "gone"
    assert compare(*sides, "--before-model", before)["matched_by"] == "kind"
    assert_refused(run_etprof("compare", *sides, "--before-model", after), after, "not the model")


def test_instruction_ids_and_order_do_not_matter(compare):
    before = trace("a", op("mm", 4 * MS), op("add", MS), op("add", MS))
    matmul = kernel("Fully Connected (NC, F32) GEMM #1", MS)
    after = trace("b", op("add", 2 * MS, instruction=7), delegate(matmul, instruction=9))
    rows = compare(before, after)["by_name"]
    assert (rows["add"]["change"]["percent"], rows["matmul"]["change"]["percent"]) == (0, -75)


def test_loads_first_runs_and_failed_runs_do_not_count(compare):
    usual, failed = run(op("add", MS)), run(op("add", 9 * MS), error=18)
    before = write_trace(Path("a"), load(), run(op("add", 50 * MS)), failed, failed, usual)
    found = compare(before, trace("b", op("add", MS)))
    assert (found["before"]["runs"], found["change"]["percent"]) == (1, 0)


def test_the_floor_can_be_set(compare):
    sides = trace("a", op("add", 10 * MS)), trace("b", op("add", 12 * MS)), "--fail-above", 10
    assert compare(*sides, "--pass-unclear")["exit_code"] == 0
    found = compare(*sides, "--floor", 5)
    assert (found["exit_code"], found["floor_percent"], found["confidence"]) == (1, 5, None)


@pytest.mark.parametrize(
    ("count", "after_ms", "evidence", "verdict", "exit_code"),
    [
        (4, 12, "independent", "slower", 1),
        (3, 12, "floor", "unclear", 0),
        (6, 10.5, "independent", "slower", 0),
        (6, 10, "independent", "same", 0),
        (6, 8, "independent", "faster", 0),
    ],
)
def test_each_trace_of_a_folder_is_one_sample(
    compare, folder, count, after_ms, evidence, verdict, exit_code
):
    before = folder("a", [[op("add", ns)] for ns in near(10, count)])
    after = folder("b", [[op("add", int(ns))] for ns in near(after_ms, count)])
    for stray in ("notes.txt", "._0.etdump"):
        Path("a", stray).write_text("no trace")
    found = compare(before, after, "--fail-above", 10, *["--pass-unclear"] * (count < 4))
    assert found["before"]["samples_ns"] == near(10, count)
    assert (found["evidence"], found["verdict"]) == (evidence, verdict)
    assert found["exit_code"] == exit_code


def test_runs_that_agree_within_processes_prove_nothing_between_them(compare, folder):
    before = folder("a", [[op("add", ms * MS)] for ms in (10, 14, 11, 13, 10)])
    after = folder("b", [[op("add", ms * MS)] for ms in (13, 10, 14, 14, 12)])
    found = compare(before, after, "--fail-above", 5)
    assert found["change"]["percent"] > 5
    assert (found["verdict"], found["exit_code"]) == ("unclear", 1)
    assert compare(before, after, "--fail-above", 5, "--pass-unclear")["exit_code"] == 0


def test_many_rows_do_not_fail_by_chance(compare, folder):
    random = np.random.default_rng(0)
    before, after = (
        folder(
            name,
            [[op(f"op{n}", int(random.lognormal(12, 0.2))) for n in range(200)] for _ in "1234"],
        )
        for name in "ab"
    )
    found = compare(before, after, "--fail-above", 10, "--per-layer")
    assert (found["exit_code"], found["floor_percent"], found["row_floor_percent"]) == (
        0,
        None,
        140,
    )
    assert any("too few processes to judge 201 rows" in note for note in found["notes"])


def test_a_row_can_fail_the_gate_while_the_run_passes(compare, folder):
    before = folder("a", [[op("mm", ns), op("add", ns // 100)] for ns in near(10, 6)])
    after = folder("b", [[op("mm", ns), op("add", ns // 50)] for ns in near(10, 6)])
    assert compare(before, after, "--fail-above", 10)["exit_code"] == 0
    found = compare(before, after, "--fail-above", 10, "--per-layer")
    assert (found["exit_code"], found["verdict"]) == (1, "same")
    assert [row["kind"] for row in found["rows"] if row["fails"]] == ["add"]


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ([op("add", 100)], [op("add", 900)], "too short"),
        ([op("add", 100)] * 50, [op("add", 900)] * 50, "too short"),
        ([op("add", 300)], [op("add", 1200)], "too short"),
        (*([delegate(kernel("Add (ND, F32) #1", ns))] for ns in (0, 1000)), "too short"),
        ([op("add", 300)], [op("add", 50_000)], "slower"),
    ],
)
def test_sub_microsecond_events_stay_out_of_gates(compare, before, after, verdict):
    steady = op("mm", 10 * MS)
    sides = trace("a", steady, *before), trace("b", steady, *after)
    found = compare(*sides, "--fail-above", 10, "--per-layer", "--floor", 5)
    assert found["by_name"]["add"]["verdict"] == verdict
    assert found["exit_code"] == (verdict == "slower")


def test_sub_microsecond_runs_are_too_short_for_a_gate():
    sides = trace("a", op("add", 200)), trace("b", op("add", 900))
    result = run_etprof("compare", *sides, "--fail-above", 10)
    assert result.returncode == 1
    assert "cannot tell: runs of under a microsecond are too short" in result.stdout
    assert run_etprof("compare", *sides, "--fail-above", 10, "--pass-unclear").returncode == 0


def test_whole_runs_compare_without_rows(compare):
    found = compare(trace("a", overhead=MS), trace("b", op("add", 3 * MS)), "--fail-above", 10)
    assert (found["exit_code"], found["rows"]) == (1, [])


def test_other_differences_between_the_samples_are_pointed_out(compare):
    Path("copies").mkdir()
    before = trace("a", op("add", MS), threads=1, labels={"device": "Pixel 8"})
    for name in "12":
        trace(f"copies/{name}.etdump", op("add", MS), threads=4, labels={"device": "Pixel 6"})
    notes = " ".join(compare(before, "copies")["notes"])
    assert "devices differ, which may explain a change: Pixel 8 before, Pixel 6 after" in notes
    assert "different thread counts: 1 before, 4 after" in notes
    assert "come from one process" in notes
    real = REAL / "resnet18_xnnpack.etdump.gz", REAL / "resnet18_xnnpack_preempted.etdump.gz"
    assert f"The runs of {real[1]} were preempted" in compare(*real)["notes"][-1]


def test_a_trace_with_only_a_first_run_is_pointed_out(compare):
    cold = write_trace(Path("cold"), load(), run(op("add", 3 * MS)))
    notes = compare(trace("warm", op("add", MS)), cold)["notes"]
    assert [note.split()[0] for note in notes if "only a first run" in note] == ["cold"]


def test_percentages_may_have_their_sign(compare):
    old, new = trace("old", op("add", MS)), trace("new", op("add", 1_200_000))
    result = compare(old, new, "--fail-above", "10%", "--floor", "5%")
    assert (result["exit_code"], result["floor_percent"]) == (1, 5)


def test_traces_of_one_model_with_no_trailer_share_a_folder(compare):
    Path("side").mkdir()
    for name in ("minilm_xnnpack", "minilm_xnnpack_again"):
        shutil.copy(REAL / f"{name}.etdump.gz", "side")
    assert compare("side", REAL / "minilm_xnnpack.etdump.gz")["before"]["processes"] == 2


def test_a_method_is_chosen_from_a_trace_of_several(compare):
    runs = run(op("add", MS), method="encode"), run(op("add", 5 * MS), method="decode")
    both = write_trace(Path("both"), *runs)
    assert compare(both, both, "--method", "decode")["after"]["median_ns"] == 5 * MS
    assert_refused(run_etprof("compare", both, both), "both", "encode", "decode", "--method")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("missing good", ["missing", "No such file"]),
        ("good " + "x" * 300, ["too long"]),
        ("good truncated.etdump", ["truncated.etdump", "cut"]),
        ("good failed", ["failed", "no run that succeeded"]),
        ("good empty", ["empty", "holds no trace"]),
        ("good mixed", ["mixed", "1.etdump and 2.etdump", "different models"]),
        ("good missing.pte", ["missing.pte", "cannot read the model"]),
        ("good good --method decode", ["good", "no run of 'decode'", "forward"]),
        ("good unnamed", ["unnamed", "2 different models or methods"]),
        ("good foreign", ["foreign", "1.etdump and 2.etdump", "different models"]),
        ("good foreign -o link.json", ["link.json", "overwrite"]),
        ("good good --floor 1001", ["--floor"]),
        ("good good --fail-above inf", ["--fail-above"]),
        ("good good -o new/", ["new/", "names no file"]),
        ("good good --fail-above -1", ["--fail-above"]),
        ("good good --fail-above nan", ["--fail-above"]),
        ("good good --fail-above ten", ["--fail-above"]),
        ("good good --per-layer", ["--per-layer", "--fail-above"]),
        ("good good --fail-unclear", ["--fail-unclear", "--fail-above"]),
        ("good good --pass-unclear", ["--pass-unclear", "--fail-above"]),
        ("good good --outputs-differ", ["--outputs-differ", "--fail-above"]),
        ("good add.pte --fail-above 10", ["10%", "35%", "four or more processes"]),
        ("add.pte add.pte --fail-above 9 --outputs-differ --max-kl 1", ["--outputs-differ"]),
        ("good add.pte --min-top1 99", ["--min-top1 needs two models", "good"]),
        ("good add.pte --min-sqnr 20", ["--min-sqnr needs two models", "good"]),
        ("add.pte add.pte --min-sqnr nan", ["--min-sqnr"]),
        ("add.pte add.pte --inputs empty", ["empty", "no .npz"]),
        ("good add.pte --before-threads 0", ["--before-threads is for a model"]),
        ("good good --runtime native", ["--runtime is for a model"]),
        ("good good --before-data good", ["--before-data is for a model"]),
        ("good good --inputs good", ["--inputs is for a model"]),
        ("good good --threads 2", ["--threads is for a model"]),
        ("good add.pte --after-model add.pte", ["--after-model is for traces"]),
        ("add.pte add.pte --device android", ["no phone is attached"]),
        ("good good --format pdf", ["--format"]),
        ("good good -o good", ["good", "overwrite"]),
        ("good good -o empty", ["empty", "it is a folder"]),
    ],
    ids=lambda value: str(value)[:40],
)
def test_bad_input(arguments, words):
    trace("good", op("add", MS))
    trace("failed", op("add", MS), error=18)
    Path("empty").mkdir()
    Path("mixed").mkdir()
    for name in "12":
        trace(f"mixed/{name}.etdump", op("add", MS), fingerprint=name * 16)
    Path("foreign").mkdir()
    runs = run(op("add", MS)), run(op("mul", MS))
    write_trace(Path("unnamed"), *runs, trailer=False)
    for name, each in zip("12", runs, strict=True):
        write_trace(Path(f"foreign/{name}.etdump"), each, trailer=False)
    shutil.copy(TRACES / "damaged" / "truncated.etdump", ".")
    shutil.copy(MODELS / "add.pte", ".")
    Path("link.json").symlink_to("foreign/2.etdump")
    result = run_etprof("compare", *arguments.split())
    assert_refused(result, *words)
    assert result.stdout == ""


def test_a_row_that_is_shown_to_differ_comes_before_a_larger_one_that_may_be_noise(folder):
    before = folder("a", [[op("mm", 4_000_000)]])
    after = folder("b", [[op("mm", 6_000_000), op("where", 300_000)]])
    text = run_etprof("compare", before, after, "--top", 1).stdout
    assert "where" in text and "matmul" not in text
