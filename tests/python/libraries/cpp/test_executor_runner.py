"""The native executor_runner, as a process."""

import os
import re
import resource
import subprocess

import numpy as np
import pytest

import etprof
from etprof._measure.arrays import TensorData
from etprof._model.program import read_program
from support.paths import MODELS, ROOT
from support.tools import assert_refused, missing, need_program

DATA = {
    "linear_external": [MODELS / "linear_external.ptd"],
    "split_xnnpack": [MODELS / f"split_xnnpack_layer{layer}.ptd" for layer in (0, 2)],
}


@pytest.fixture(params=["--flag value", "--flag=value"])
def flag(request):
    if "=" in request.param:
        return lambda name, value: [f"--{name}={value}"]
    return lambda name, value: [f"--{name}", value]


def succeeded(result):
    assert result.returncode == 0, result.stderr
    return result


def assert_outputs(folder, expected):
    for index, wanted in enumerate(expected):
        found = np.fromfile(folder / f"out-{index}.bin", wanted.dtype).reshape(wanted.shape)
        np.testing.assert_allclose(found, wanted, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("model", DATA)
@pytest.mark.parametrize("data_flag", ["data_path", "ptd_path"])
def test_weights_in_data_files_give_pytorchs_answers(
    runner, reference, flag, model, data_flag, tmp_path
):
    inputs, expected = reference(model)
    result = runner(
        None,
        *flag("model_path", MODELS / f"{model}.pte"),
        *(word for path in DATA[model] for word in flag(data_flag, path)),
        *flag("inputs", inputs),
        *flag("output_file", "out"),
    )
    for path in DATA[model]:
        assert f"Data file {path} is loaded. It has 2 keys." in succeeded(result).stderr
    assert_outputs(tmp_path, expected)


@pytest.mark.parametrize(
    "model", ["branch", "channels_last", "dtypes", "encoder_cpu", "lookup", "mixed_xnnpack"]
)
def test_files_hold_row_major_elements(runner, reference, model, tmp_path):
    inputs, expected = reference(model)
    succeeded(runner(model, "--inputs", inputs, "--output_file", "out", "--num_executions", 2))
    assert_outputs(tmp_path, expected)


def test_the_defaults_are_ones_one_run_and_no_file(runner, tmp_path):
    (tmp_path / "model.pte").symlink_to(MODELS / "add.pte")
    assert re.fullmatch(
        r"Model executed successfully 1 time\(s\) in \d+\.\d+ ms\.\n"
        r"OutputX 0: tensor\(sizes=\[2, 2\], \[2\., 2\., 2\., 2\.\]\)\n",
        succeeded(runner(None)).stdout,
    )
    assert [path.name for path in tmp_path.iterdir()] == ["model.pte"]


def test_printed_numbers_are_pytorchs(runner, reference):
    _, (expected,) = reference("linear_external")  # Its inputs are ones.
    result = succeeded(runner("linear_external", "--ptd_path", *DATA["linear_external"]))
    (printed,) = re.findall(r"OutputX 0: tensor\(sizes=\[3, 3\], \[(.*)\]\)", result.stdout)
    np.testing.assert_allclose(np.array(printed.split(", "), float), expected.ravel(), rtol=1e-4)


def test_runs_threads_and_the_trace(runner, flag, tmp_path):
    result = runner(
        "counter",
        *flag("num_executions", 5),
        *flag("cpu_threads", 3),
        *flag("etdump_path", "new/t.etdump"),
    )
    assert "successfully 5 time(s)" in succeeded(result).stdout
    assert "[5., 5., 5., 5.]" in result.stdout
    trace = etprof.read(tmp_path / "new" / "t.etdump")
    assert [trace.strings[name] for name in trace.runs.name] == ["Default"] + ["Execute"] * 5
    assert trace.capture.methods[0].threads == 3


def test_minus_one_is_the_default_thread_count(runner, flag):
    assert succeeded(runner("add", *flag("cpu_threads", -1))).stderr == runner("add").stderr


@pytest.mark.parametrize(("mode", "elements"), [("none", 0), ("summary", 200), ("all", 1024)])
def test_print_output(runner, flag, mode, elements):
    lines = succeeded(runner("encoder_xnnpack", *flag("print_output", mode))).stdout.splitlines()
    printed = "".join(line.partition("], [")[2] for line in lines[1:])
    assert len(re.findall(r"\d[\d.e-]*", printed)) == elements


def test_methods_are_chosen_by_name(runner, flag):
    assert "[2., 2.]" in succeeded(runner("methods", *flag("method_name", "decode"))).stdout
    result = runner("methods", *flag("method_name", "vocabulary_size"))
    assert "OutputX 0: 32000" in succeeded(result).stdout
    assert "Using method decode" in succeeded(runner("methods")).stderr
    assert_refused(runner("methods", *flag("method_name", "forward")), "forward", "encode")


def test_scalar_inputs_keep_their_exported_values(runner):
    assert succeeded(runner("scalars")).stdout.splitlines()[1:] == [
        "OutputX 0: tensor(sizes=[2], [3.5, 3.5])",
        "OutputX 1: 3",
        "OutputX 2: 0.5",
        "OutputX 3: True",
    ]


def test_the_spellings_of_gflags(runner):
    result = runner(None, "-model_path", MODELS / "add.pte", "--num-executions=2", "--data_path=")
    assert "2 time(s)" in succeeded(result).stdout


def test_the_help_and_the_manual_name_the_same_flags(runner):
    def flags(text):
        return set(re.findall(r"--([a-z]+_[a-z]+|inputs)\b", text))

    manual = (ROOT / "docs" / "profile.md").read_text(encoding="utf-8")
    assert flags(succeeded(runner(None, "--help")).stdout) == flags(manual)
    assert len(flags(manual)) == 14


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--model"], ["no flag --model"]),
        (["stray.pte"], ["stray.pte", "--model_path"]),
        (["--"], ["no flag"]),
        (["--inputs"], ["--inputs needs a value"]),
        (["--etdump_path", "--num_executions=2"], ["--etdump_path needs a value"]),
        (["--num_executions=0"], ["--num_executions", "from 1"]),
        (["--num_executions=2x"], ["'2x'"]),
        (["--num_executions", "9" * 30], ["--num_executions"]),
        (["--cpu_threads=-2"], ["--cpu_threads"]),
        (["--cpu_threads=100000"], ["--cpu_threads", "256"]),
        (["--print_output=some"], ["none, summary or all"]),
        (["--etdump_path=."], ["directory"]),
        (["--output_file=short/out"], ["short/out-0.bin", "Not a directory"]),
        (["--inputs=right"], ["1 file(s)", "2 tensor(s)"]),
        (["--inputs=right,absent"], ["absent", "No such file"]),
        (["--inputs=right,."], ["directory"]),
        (["--inputs=right,short"], ["Input 1", "16 bytes", "'short' has 3"]),
        (["--inputs=right,saved.npy"], ["saved.npy", "no header"]),
    ],
)
def test_bad_flags(runner, flags, words, tmp_path):
    (tmp_path / "right").write_bytes(bytes(16))
    (tmp_path / "short").write_bytes(bytes(3))
    np.save(tmp_path / "saved.npy", np.ones((2, 2), np.float32))
    assert_refused(runner("add", *flags), *words)


@pytest.mark.parametrize(
    ("model", "data", "words"),
    [
        ("absent.pte", [], ["absent.pte", "No such file"]),
        ("empty.pte", [], ["empty.pte", "empty"]),
        ("cut.pte", [], ["cut.pte", "cut short"]),
        ("linear_external.pte", [], ["weights are missing", "none was given"]),
        ("split_xnnpack.pte", [], ["weights are missing", "none was given"]),
        ("split_xnnpack.pte", ["split_xnnpack_layer0.ptd"], ["weights are missing"]),
        ("split_xnnpack.pte", ["linear_external.ptd"], ["weights are missing"]),
        ("linear_external.pte", ["cut.ptd"], ["cut.ptd", "cut short"]),
        ("linear_external.pte", ["zeroed.ptd"], ["zeroed.ptd"]),
        ("linear_external.pte", ["linear_external.ptd"] * 2, ["both hold"]),
        ("linear_external.ptd", ["linear_external.pte"], ["swapped"]),
    ],
)
def test_bad_files(runner, model, data, words, tmp_path):
    for source in (*MODELS.glob("linear_external.*"), *MODELS.glob("split_xnnpack*")):
        (tmp_path / source.name).symlink_to(source)
    weights = (MODELS / "linear_external.ptd").read_bytes()
    (tmp_path / "empty.pte").touch()
    (tmp_path / "cut.pte").write_bytes((MODELS / "chain400.pte").read_bytes()[:50_000])
    (tmp_path / "cut.ptd").write_bytes(weights[:-4])
    (tmp_path / "zeroed.ptd").write_bytes(weights[:120].ljust(len(weights), b"\0"))
    flags = [f"--model_path={model}", *(f"--data_path={name}" for name in data)]
    result = runner(None, *flags, "--etdump_path=t.etdump")
    assert_refused(result, *words)
    assert len(result.stderr.splitlines()) == 1
    assert not (tmp_path / "t.etdump").exists()


@pytest.mark.parametrize(
    ("model", "words"), [("lookup", "failed while it ran"), ("lookup_quantized", "gave up")]
)
def test_a_kernel_that_fails_or_aborts(runner, model, words, tmp_path):
    succeeded(runner(model))
    np.array([1, 16, 1], np.int64).tofile(tmp_path / "ids")
    assert_refused(runner(model, "--inputs=ids"), words)


def test_a_reader_that_has_left(runner):
    read, write = os.pipe()
    os.close(read)
    result = runner("add", capture_output=False, stdout=write, stderr=subprocess.PIPE)
    os.close(write)
    assert result.returncode == 2
    assert "standard output" in result.stderr


def test_a_limit_on_the_size_of_files(runner, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    assert_refused(runner("chain400", "--etdump_path=t", preexec_fn=limit), "too large")
    assert list(tmp_path.iterdir()) == []


def test_a_full_disk_keeps_the_old_trace(runner_path, tmp_path):
    small_disk = [need_program("bwrap"), "--dev-bind", "/", "/", "--size", "65536"]
    small_disk += ["--tmpfs", tmp_path, "--chdir", tmp_path]
    if subprocess.run([*small_disk, "true"], capture_output=True).returncode != 0:
        missing("bwrap cannot mount a small disk here")
    script = 'echo old >t; "$@" >/dev/null; status=$?; ls -A; cat t; exit $status'
    flags = [f"--model_path={MODELS}/chain400.pte", "--num_executions=9", "--etdump_path=t"]
    command = [*small_disk, "sh", "-c", script, "sh", runner_path, *flags]
    result = subprocess.run(command, capture_output=True, text=True)
    assert_refused(result, "No space left")
    assert result.stdout == "t\nold\n"


def test_a_bundled_program_is_checked_against_its_own_case(runner, tmp_path):
    model = f"--model_path={MODELS / 'options' / 'bundled_wrong.bpte'}"
    for passing in ([], ["--method_name=double"], ["--testset_idx=1", "--bundle_atol=1.5"]):
        assert succeeded(runner(None, model, *passing)).stdout.endswith(" passed.\n")
    wrong = runner(None, model, "--testset_idx=1")
    assert wrong.returncode == 1 and "Test case 1 FAILED. Output 0 has " in wrong.stdout
    assert_refused(runner(None, model, "--testset_idx=2"), "has 2 test case(s) for 'forward'")
    assert_refused(runner(None, model, "--bundle_rtol=-1"), "--bundle_rtol")
    np.zeros(4, np.float32).tofile(tmp_path / "own")
    assert "Test case" not in succeeded(runner(None, model, "--inputs=own")).stdout


def test_rare_dtypes_print_as_numbers(runner, tmp_path):
    model = MODELS / "options" / "rare_dtypes.pte"
    dtypes = [value.tensor.dtype for value in read_program(model).methods["forward"].inputs]
    for dtype in dtypes:
        values = np.array([0, 1, -96 if "float" in dtype else 96, 2**-8 if "float" in dtype else 7])
        (tmp_path / dtype).write_bytes(TensorData(dtype, values).to_bytes())
    result = succeeded(runner(None, f"--model_path={model}", f"--inputs={','.join(dtypes)}"))
    assert result.stdout.count("[0., 1., -96., 0.00390625]") == 4
    assert result.stdout.count("[0, 1, 96, 7]") == 6
