"""`demo` and `profile` on the host."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from etprof import read
from etprof._bundled import DEMO_MODEL
from support.in_process import run_etprof, unwrapped
from support.names import AWKWARD_NAMES
from support.paths import MODELS
from support.tools import assert_refused, etprof


def profile(*arguments):
    result = run_etprof("profile", *arguments)
    assert result.returncode == 0, result.stderr
    return result


def report(trace):
    return json.loads(run_etprof("report", trace, "--format", "json").stdout)


def test_the_demo_ranks_the_operators_of_a_partly_delegated_model():
    result = etprof("demo")
    assert result.returncode == 0, result.stderr
    assert result.stdout.startswith("On host: ")
    assert result.stdout.endswith("Trace: demo.etdump\n")
    sides = re.search(r"inside .*?\(([\d.]+)%\), outside .*?\(([\d.]+)%\)", result.stdout)
    assert 0 < float(sides[1]) < 100
    assert float(sides[1]) + float(sides[2]) == pytest.approx(100)
    operators = result.stdout.partition("Operators by self time")[2].partition("\n\n")[0]
    shares = [float(share) for share in re.findall(r"^ *([\d.]+)%  ", operators, re.MULTILINE)]
    assert sum(shares) == pytest.approx(100)
    assert shares[:5] == pytest.approx(sorted(shares[:5], reverse=True), abs=0.11)
    assert report("demo.etdump")["runs"] == 50


def test_the_bundled_files_are_the_test_models():
    for file in DEMO_MODEL.parent.iterdir():
        if file.suffix in (".pte", ".ptd", ".npz"):
            assert file.read_bytes() == (MODELS / file.name).read_bytes(), file.name


def test_with_no_phone_it_says_so_first_and_keeps_only_the_profiled_runs():
    result = profile(MODELS / "add.pte", "--runs", 7, "--threads", 2)
    assert result.stderr.startswith("No phone is attached, so this runs on the host.")
    said = unwrapped(result.stdout)
    assert "inputs of ones" in said
    assert re.search("profiling off: median .* over 7 runs on 2 threads", said)
    warm_up = int(re.search(r"warm-up ([\d,]+) runs", said)[1].replace(",", ""))
    assert warm_up > 7
    # The timed runs and the profiled runs each follow one that does not count.
    assert read("add.etdump").runs.sequence[0] == warm_up + 1 + 7 + 1
    assert report("add.etdump")["runs"] == 7
    assert [path.name for path in Path().iterdir()] == ["add.etdump"]


def test_weights_inputs_and_output_with_awkward_names():
    folder = Path(*AWKWARD_NAMES)
    folder.mkdir(parents=True)
    weights = [shutil.copy(file, folder) for file in MODELS.glob("split_xnnpack_layer?.ptd")]
    model = shutil.copy(MODELS / "split_xnnpack.pte", folder / "模型 #1=.pte")
    result = profile(
        *(model, "--data", weights[0], "--data", weights[1], "--device", "HOST"),
        *("--inputs", MODELS / "split_xnnpack.npz", "-o", folder / "new" / "t.etdump"),
    )
    assert "No phone" not in result.stderr
    assert "inputs from split_xnnpack.npz" in unwrapped(result.stdout)
    assert "模型 #1=.pte" in result.stdout
    rows = report(folder / "new" / "t.etdump")["rows"]
    assert any(row["name"].startswith("Fully Connected") for row in rows)


def test_the_etrecord_beside_the_model_is_found():
    assert "wide" in profile(MODELS / "layers_xnnpack.pte", "--runs", 3).stdout


def test_an_old_etrecord_beside_the_model_is_dropped_with_a_warning():
    shutil.copy(MODELS / "mixed_xnnpack.pte", "model.pte")
    shutil.copy(MODELS / "layers_xnnpack.etrecord", "model.etrecord")
    result = profile("model.pte", "--runs", 3)
    assert "warning: going on without layers. model.etrecord" in result.stderr
    assert "cumsum" in result.stdout
    assert "wide" not in result.stdout


def test_a_named_etrecord_must_be_the_models(nothing_runs):
    record = MODELS / "layers_xnnpack.etrecord"
    result = run_etprof("profile", MODELS / "mixed_xnnpack.pte", "--etrecord", record)
    assert_refused(result, record, "not the ETRecord")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([MODELS / "linear_external.pte"], ["linear_external.pte on host", ".ptd"]),
        ([MODELS / "lookup.pte", "--inputs", "index.npy"], ["lookup.pte on host", "embedding"]),
        ([MODELS / "encoder_cpu.pte", "--runs", 10**6, "--timeout", 1], ["stopped after 1 s"]),
    ],
)
def test_a_run_that_fails_says_why_and_leaves_the_old_trace(arguments, words):
    np.save("index.npy", np.array([[1, 2, 99]]))
    Path("old.etdump").write_bytes(b"old")
    result = run_etprof("profile", *arguments, "-o", "old.etdump")
    assert_refused(result, *words)
    assert result.stdout == ""
    assert Path("old.etdump").read_bytes() == b"old"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("missing.pte", ["missing.pte", "No such file"]),
        ("empty", ["empty: ", "is empty"]),
        ("folder", ["folder", "directory"]),
        ("cut.pte", ["cut.pte", "cut"]),
        ("weights.ptd", ["weights.ptd", "weights"]),
        ("add.pte --data missing.ptd", ["missing.ptd", "No such file"]),
        ("add.pte --data add.pte", ["add.pte", "not a .ptd"]),
        ("add.pte --method backward", ["no method 'backward'", "forward"]),
        ("add.pte --inputs missing.npz", ["missing.npz", "No such file"]),
        ("add.pte --inputs empty", ["empty", "not a whole .npz"]),
        ("add.pte --etrecord missing.etrecord", ["missing.etrecord", "No such file"]),
        ("add.pte --runs 0", ["--runs"]),
        ("add.pte --runs 1000001", ["--runs"]),
        ("add.pte --threads -1", ["--threads"]),
        ("add.pte --timeout nan", ["--timeout"]),
        ("add.pte -o folder", ["folder", "it is a folder"]),
        ("add.pte -o empty/t.etdump", ["empty/t.etdump", "cannot write"]),
        ("add.pte -o " + "t" * 300, ["too long"]),
        ("add.pte -o add.pte", ["-o add.pte", "no such file"]),
        ("add.pte -o link.etdump", ["link.etdump", "overwrite"]),
        ("add.pte -o traces/", ["traces/", "names no file"]),
        ("add.pte --trace r.HTML", ["r.HTML", "names the trace", "etprof report"]),
        ("add.pte -o t.etdump.gz", ["t.etdump.gz", ".etdump for the trace"]),
        ("add.pte --trace -", ["standard output", "Name a file"]),
        ("add.pte --trace a.etdump -o b.etdump", ["both name the trace"]),
        ("add.pte --page p.csv", ["p.csv", ".html"]),
        ("add.pte --device android", ["no phone is attached"]),
        ("add.pte --device R58M123ABC", ["R58M123ABC"]),
        ("add.pte --device=", ["--device is empty"]),
    ],
)
def test_bad_input_is_refused_before_anything_runs(nothing_runs, arguments, words):
    shutil.copy(MODELS / "add.pte", "add.pte")
    shutil.copy(MODELS / "linear_external.ptd", "weights.ptd")
    Path("cut.pte").write_bytes((MODELS / "add.pte").read_bytes()[:300])
    Path("empty").touch()
    Path("folder").mkdir()
    Path("link.etdump").symlink_to("add.pte")
    before = set(Path().iterdir())
    assert_refused(run_etprof("profile", *arguments.split()), *words)
    assert set(Path().iterdir()) == before


def test_an_export_in_place_of_a_model_is_told_how_to_become_one():
    Path("model.pt2").write_bytes((MODELS / "layers_xnnpack.etrecord").read_bytes())
    assert_refused(run_etprof("profile", "model.pt2"), "model.pt2", "lowered", "etprof tune")
