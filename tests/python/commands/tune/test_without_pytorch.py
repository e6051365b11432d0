"""What is refused before PyTorch is needed, and what happens when its process fails."""

import ast
import sys
import zipfile
from pathlib import Path

import pytest

from etprof._analysis.findings.tunable import REWRITES
from etprof._build.toolchain.executorch import VERSION
from etprof._cli._exports import read_size
from etprof._commands.tune.files import Products
from etprof._commands.tune.script import script_for
from etprof._commands.tune.steps import EXACT
from etprof._pytorch.link import PyTorch, PyTorchError
from etprof._pytorch.recipe import Call
from support.in_process import run_etprof, unwrapped
from support.paths import MODELS, ROOT, TRACES
from support.tools import assert_refused

RECORD, SAMPLE = MODELS / "mixed_xnnpack.etrecord", MODELS / "mixed_xnnpack.npz"


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ETPROF_TORCH_PYTHON", raising=False)


def tune(export, *options, inputs=SAMPLE):
    return run_etprof("tune", export, "--inputs", inputs, "--device", "host", *options)


def archive(name, *members):
    with zipfile.ZipFile(name, "w") as file:
        for member in members:
            file.writestr(member, "")
    return name


def test_what_is_no_export_is_refused():
    Path("cut.pt2").write_bytes(RECORD.read_bytes()[:5000])
    causes = {
        "absent.pt2": "No such file",
        MODELS: "directory",
        MODELS / "add.pte": "this is a model (.pte)",
        "cut.pt2": "not a whole export",
        SAMPLE: "holds no exported program",
        archive("weights.pt", "weights/data.pkl"): "torch.save",
        archive("old.etrecord", "ETRECORD_V0"): "this ETRecord holds no exported program",
    }
    for export, cause in causes.items():
        assert_refused(tune(export), export, cause)


def test_bad_samples_and_outputs_are_refused():
    assert_refused(tune(RECORD, inputs="absent.npz"), "absent.npz")
    Path("many").mkdir()
    for index in range(501):
        Path("many", f"{index}.npz").touch()
    assert_refused(tune(RECORD, inputs="many"), "501 samples", "limit is 500")
    assert_refused(tune(RECORD, "-o", "fast.pt2"), "in .pte for the model")
    assert_refused(tune(RECORD, "--min-sqnr", "nan"), "--min-sqnr")
    Path("own.etrecord").write_bytes(RECORD.read_bytes())
    assert_refused(tune("own.etrecord", "-o", "own.pte"), "own.etrecord", "overwrite this input")


@pytest.mark.parametrize(
    ("text", "size"),
    [("100MiB", 100 << 20), (" 1.5 gb ", 1_500_000_000), ("64KB", 64_000), ("9B", 9)],
)
def test_a_size_is_read_with_its_unit(text, size):
    assert read_size(text) == size


@pytest.mark.parametrize("text", ["100", "100M", "1,5GB", "0MB", "-1MB", "1e3MB", "9" * 99 + "B"])
def test_an_unclear_size_is_refused(text):
    assert_refused(tune(RECORD, f"--max-size={text}"), "--max-size", "100MiB")


def test_a_missing_pytorch_is_explained():
    assert_refused(tune(RECORD), "--python", "ETPROF_TORCH_PYTHON")
    result = tune(RECORD, "--python", sys.executable, "--runtime", "native")
    assert_refused(result, sys.executable, "No module named 'torch'", "--python")


@pytest.mark.skipif(sys.platform == "win32", reason="a shell script stands in for Python")
def test_a_process_that_crashes_is_replaced(tmp_path):
    python = tmp_path / "python"
    python.write_text(
        "#!/bin/sh\nread request\necho Welcome\n"
        "[ -e started ] || { touch started; kill -9 $$; }\n"
        "echo '{\"result\": true}'\n"
    )
    python.chmod(0o755)
    pytorch = PyTorch(python)
    with pytest.raises(PyTorchError, match="signal 9, as when memory runs out"):
        pytorch.changes(RECORD, (), 0)
    assert pytorch.changes(RECORD, (), 0)
    pytorch.close()


def test_an_interruption_leaves_all_the_old_files(tmp_path, monkeypatch):
    products = Products(tmp_path / "out" / "fast.pte")
    products.write(MODELS / "mixed_xnnpack.pte", RECORD, ())
    old = {path: path.read_bytes() for path in products.model.parent.iterdir()}
    assert len(old) == 3

    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("etprof._commands.tune.files.script_for", interrupt)
    with pytest.raises(KeyboardInterrupt):
        products.write(MODELS / "layers_xnnpack.pte", RECORD, ())
    assert {path: path.read_bytes() for path in products.model.parent.iterdir()} == old


def test_names_stay_text_in_the_script():
    name = 'a\'"""\n\\{b}'
    recipe = (Call("quantise_convolutions", skip=(name,), samples=(f"{name}.npz",)),)
    tree = ast.parse(script_for(Path(f"{name}.pt2"), recipe, Path(f"{name}.pte")))
    texts = {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)}
    assert {name + suffix for suffix in ("", ".npz", ".pt2", ".pte")} <= texts


def test_findings_that_tune_can_fix_say_so():
    assert set(REWRITES.values()) <= {rewrite.call.name for rewrite in EXACT}
    trace, model = TRACES / "explain" / "decoder_faulty.etdump", MODELS / "decoder_faulty.pte"
    printed = unwrapped(run_etprof("report", trace, "--model", model).stdout)
    assert "or with a fused attention operator. `etprof tune` can do this" in printed
    assert "(logits_to_keep=1 in transformers). `etprof tune`" not in printed


def test_the_tests_pytorch_has_the_pinned_executorch():
    pins = (ROOT / "tests" / "pytorch" / "requirements.txt").read_text().split()
    assert f"executorch=={VERSION}" in pins
