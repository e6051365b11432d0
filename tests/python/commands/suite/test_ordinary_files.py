"""What ExecuTorch's export options produce: see tests/models/export_options.py."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from etprof import EtprofError, read
from etprof._build.toolchain import executorch
from etprof._commands.suite.suite import load_suite
from etprof._measure.arrays import storage_type
from etprof._measure.workload import load_workload
from etprof._model.bundled import read_case
from etprof._model.program import read_program
from etprof._model.storage import read_data_index
from etprof._model.tensors import DTYPES
from support.in_process import run_etprof, unwrapped
from support.paths import MODELS
from support.tools import assert_refused

OPTIONS = MODELS / "options"
BUNDLED = OPTIONS / "bundled.bpte"
RUNTIMES = ["java", "native"]


def test_each_export_option_gives_eager_pytorchs_answers():
    result = run_etprof(
        "run-device-tests", "--suite", OPTIONS / "suite.yaml", "--runtime", "native"
    )
    assert result.returncode == 0, result.stdout + result.stderr
    tests = json.loads(Path("etprof-results/host/summary.json").read_bytes())["tests"]
    assert len(tests) >= 25 and all(test["outputs_checked"] for test in tests)


def test_every_dtype_of_the_schema_has_an_array():
    schema = (executorch.sdk() / "schema" / "scalar_type.fbs").read_text()
    codes = set(map(int, re.findall(r"^  \w+ = (\d+),", schema, re.MULTILINE)))
    assert len(codes) >= 23 and all(storage_type(DTYPES[code]) for code in codes)


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_rare_dtypes_go_in_and_come_back(run_suite, runtime):
    model = OPTIONS / "rare_dtypes.pte"
    arrays = []
    for value in read_program(model).methods["forward"].inputs:
        dtype = storage_type(value.tensor.dtype)
        ends = (-96, 0.375) if dtype.kind == "f" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        arrays.append(np.array([0, 1, *ends], dtype))
    np.savez("same.npz", *arrays)
    tests = [{"inputs": "same.npz", "expected": "same.npz", "rtol": 0, "atol": 0}, {"name": "ones"}]
    tests = [{"model": model, "runs": 1, **test} for test in tests]
    result = run_suite(*tests, options=["--runtime", runtime])
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.summary["tests"][0]["outputs_checked"] == 13

    arrays[6] = np.full(4, 1e6)
    np.savez("large.npz", *arrays)
    with pytest.raises(EtprofError, match=r"input 6 holds 1000000\.0, .* model's float8_e5m2"):
        load_workload(model, inputs=Path("large.npz"))


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_both_parts_of_a_complex_output_are_checked(run_suite, runtime):
    arrays = dict(np.load(OPTIONS / "complex.npz"))
    np.savez("right.npz", **arrays)
    np.savez("conjugate.npz", **arrays | {"output0": arrays["output0"].conj()})
    np.savez("real.npz", **arrays | {"output0": arrays["output0"].real})
    test = {"model": OPTIONS / "complex.pte", "inputs": "right.npz", "runs": 1}
    names = ("right", "conjugate", "real")
    tests = [{**test, "name": name, "expected": f"{name}.npz"} for name in names]
    result = run_suite(*tests, options=["--runtime", runtime])
    right, [conjugate], [real] = (test["problems"] for test in result.summary["tests"])
    assert right == []
    assert all("output 0 is wrong in 3 of 5 elements" in said for said in (conjugate, real))


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_each_case_of_a_bundled_program_is_a_test(run_suite, runtime):
    test = {"model": OPTIONS / "bundled_wrong.bpte", "runs": 1}
    result = run_suite(test, options=["--runtime", runtime])
    assert result.returncode == 1, result.stdout + result.stderr
    problems = {test["name"]: test["problems"] for test in result.summary["tests"]}
    [wrong] = problems.pop("bundled_wrong.forward.1")
    assert "output 0" in wrong
    assert problems == {"bundled_wrong.double.0": [], "bundled_wrong.forward.0": []}


def test_a_suite_chooses_among_a_bundled_programs_cases():
    def names(**keys):
        Path("suite.yaml").write_text(json.dumps({"tests": [{"model": str(BUNDLED), **keys}]}))
        return [(test.name, bool(test.expectation)) for test in load_suite(Path("suite.yaml"))]

    assert names(method="double", name="x", rtol=0.1) == [("x.double.0", True)]
    np.savez("own.npz", np.zeros((1, 4)))
    assert names(inputs="own.npz") == [("bundled", False)]


def test_a_bundled_program_is_profiled_and_explains_the_trace_of_its_pte():
    result = run_etprof("profile", BUNDLED, "--runs", 2, "--runtime", "native", "-o", "t.etdump")
    assert result.returncode == 0 and "from bundled.bpte" in unwrapped(result.stdout), result.stderr
    assert "The outputs are those of the bundled test case" in result.stdout
    fingerprint = read_program(OPTIONS / "bundled.pte").fingerprint
    assert read("t.etdump").capture.methods[0].fingerprint == fingerprint
    assert read_program(BUNDLED).fingerprint == fingerprint
    assert run_etprof("report", "t.etdump", "--model", BUNDLED).returncode == 0


def test_profile_warns_of_outputs_that_are_not_the_bundled_ones():
    [inputs, [answer]] = read_case(BUNDLED, "forward", 0)
    Path("other.bpte").write_bytes(BUNDLED.read_bytes().replace(answer.data, inputs[0].data[:8]))
    result = run_etprof("profile", "other.bpte", "--runs", 2, "--runtime", "native")
    assert "Warning: against the bundled test case, output 0" in unwrapped(result.stdout)


def test_a_bundled_program_cut_or_altered_anywhere_is_read_or_refused():
    whole, damaged = BUNDLED.read_bytes(), Path("damaged.bpte")
    inner = whole.index((OPTIONS / "bundled.pte").read_bytes())
    outside = [*range(inner), *range(inner + (OPTIONS / "bundled.pte").stat().st_size, len(whole))]
    refusals = 0
    for at in outside[::3]:
        for content in (whole[:at], whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :]):
            damaged.write_bytes(content)
            try:
                load_workload(damaged, method="double")
            except EtprofError as error:
                assert str(error).startswith("damaged.bpte: ")
                refusals += 1
    assert refusals > len(outside) // 6


@pytest.mark.parametrize(
    ("model", "cause"), [("too_old", "too old for"), ("schema_too_new", "too new for")]
)
def test_a_model_of_another_release_is_called_so(model, cause):
    result = run_etprof("profile", OPTIONS / f"{model}.pte", "--runtime", "native")
    assert_refused(result, f"{cause} this runtime, ExecuTorch {executorch.VERSION}")
    assert "damaged" not in result.stderr


def test_a_newer_format_is_called_so_before_anything_runs():
    Path("new").write_bytes(BUNDLED.read_bytes().replace(b"BP08", b"BP09"))
    with pytest.raises(EtprofError, match="new: the bundled program is too new"):
        read_program(Path("new"))
    Path("new").write_bytes((MODELS / "linear_external.ptd").read_bytes().replace(b"FT01", b"FT02"))
    with pytest.raises(EtprofError, match="new: the weights file is too new"):
        read_data_index(Path("new"))
