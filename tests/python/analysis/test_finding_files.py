"""One rule finds a model's files for every command, and one tells their types."""

import json
import shutil

import pytest

from etprof._base.filetypes import FileType, sniff, sniff_file
from etprof._model.program import read_program
from support.in_process import run_etprof
from support.paths import MODELS, TRACES
from support.traces import delegate, kernel, run, write_trace

MATMUL = "Fully Connected (NC, F32) GEMM"


@pytest.fixture
def folder(tmp_path):
    """A model, and a trace of it."""
    shutil.copy(MODELS / "two_linears.pte", tmp_path / "net.pte")
    call = delegate(kernel(f"{MATMUL} #1", 900_000), kernel(f"{MATMUL} #2", 20_000))
    step = run(call, model="net.pte", fingerprint=read_program(tmp_path / "net.pte").fingerprint)
    write_trace(tmp_path / "run.etdump", *[step] * 5)
    return tmp_path


def commands(folder):
    trace, model = folder / "run.etdump", folder / "net.pte"
    arguments = ("report", trace), ("report", trace, "--model", model), ("compare", trace, trace)
    results = [run_etprof(*each, "--format", "json") for each in (*arguments, ("inspect", model))]
    assert [result.returncode for result in results] == [0] * 4, [r.stderr for r in results]
    return results


@pytest.mark.parametrize("name", ["net.etrecord", "etrecord.bin"])
def test_the_record_beside_the_model_is_found(folder, name):
    shutil.copy(MODELS / "two_linears.etrecord", folder / name)
    *explained, inspected = commands(folder)
    assert all('"large"' in result.stdout for result in explained)
    assert json.loads(inspected.stdout)["etrecord"] == name


def test_another_exports_record_is_passed_over(folder):
    shutil.copy(MODELS / "two_linears_narrow.etrecord", folder / "net.etrecord")
    for result in commands(folder):
        assert '"large"' not in result.stdout
        assert "going on without layers" in result.stderr
    shutil.copy(MODELS / "two_linears.etrecord", folder / "etrecord.bin")
    assert not any("warning" in result.stderr for result in commands(folder))


def test_another_model_of_the_same_name_is_not_taken(folder):
    for suffix in "pte", "etrecord":
        shutil.copy(MODELS / f"two_linears_narrow.{suffix}", folder / f"net.{suffix}")
    result = run_etprof("report", folder / "run.etdump", "--format", "json")
    assert {row.get("layer") for row in json.loads(result.stdout)["rows"]} == {None}


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (MODELS / "add.pte", FileType.MODEL),
        (MODELS / "two_linears.ptd", FileType.WEIGHTS),
        (MODELS / "two_linears.etrecord", FileType.ZIP),
        (TRACES / "runtime" / "add.etdump", FileType.TRACE),
        (TRACES / "forms" / "mixed_xnnpack_unprefixed.etdp", FileType.TRACE),
        (TRACES / "explain" / "llama_plain.etdump.gz", FileType.GZIP),
        (TRACES / "damaged" / "empty.etdump", FileType.EMPTY),
        (MODELS / "llama_plain.json", FileType.UNKNOWN),
    ],
)
def test_a_files_type_is_told_by_its_content(path, expected):
    assert sniff_file(path) is expected


def test_a_trace_whose_size_looks_like_gzip_is_a_trace():
    assert sniff(b"\x1f\x8b\x08\x00\x08\x00\x00\x00ED00") is FileType.TRACE
