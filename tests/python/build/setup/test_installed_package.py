"""The package, installed away from the checkout."""

import json
import shutil
import stat
import sys
from zipfile import ZipFile

import pytest

from etprof._base.project import VERSION
from support.checkout import copy_checkout
from support.installation import Installation, check
from support.paths import MODELS, TRACES
from support.tools import assert_refused, torch_python


def assert_generates_inspects_and_tunes(installed):
    def json_of(command, model, *options):
        return json.loads(installed.output(command, MODELS / model, *options, "--format", "json"))

    known = json.loads((MODELS / "llama_plain.json").read_bytes())
    prompt = ["--prompt-ids", ",".join(map(str, known["prompt"])), "-n", "3", "-r", "1"]
    [result] = json_of("llm", "llama_plain.pte", *prompt, "--no-profile")["results"]
    assert result["tokens"] == known["reply"][:3]
    assert json_of("inspect", "add.pte")["methods"][0]["planned_bytes"] > 0
    options = ["--inputs", MODELS / "mixed_xnnpack.npz", "--python", torch_python()]
    options += ["-o", "fast.pte", "--time-limit", "0"]
    assert json_of("tune", "mixed_xnnpack.etrecord", *options)["sqnr_db"] > 80
    assert (installed.work / "fast.pte").is_file()


@pytest.fixture
def checkout(tmp_path):
    return copy_checkout(tmp_path / "checkout")


def test_the_wheel_made_from_the_sdist(tmp_path, checkout):
    check(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", checkout)
    shutil.rmtree(checkout)
    (wheel,) = (tmp_path / "dist").glob("*.whl")
    installed = Installation(tmp_path, wheel)
    sources = installed.source_files()
    for path in sources:
        path.chmod(path.stat().st_mode & ~stat.S_IWUSR)

    assert installed.output("--version") == f"etprof {VERSION}\n"
    trace = TRACES / "runtime" / "mixed_xnnpack.etdump"
    assert "cumsum" in installed.output("report", trace, PATH="", JAVA_HOME="")
    assert not installed.cache.exists()
    assert_refused(installed.run("export", trace, "-o", "out"), 'pip install "etprof[fleet]"')
    assert_refused(installed.run("test"), "No such command")
    assert [name for name in ZipFile(wheel).namelist() if "bench" in name] == []

    installed.share_downloads()
    assert "DELEGATE_CALL" in installed.output("demo")
    installed.assert_profiles_a_model()
    installed.output("run-device-tests", "--junit-xml", "junit.xml")
    assert "<testcase" in (installed.work / "junit.xml").read_text()
    assert_generates_inspects_and_tunes(installed)
    assert installed.source_files() == sources


def test_the_git_url(tmp_path, checkout):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init"], ["add", "--all"], ["commit", "--no-gpg-sign", "-m", "Snapshot"]):
        check(*git, *step, cwd=checkout)
    installed = Installation(tmp_path, f"git+{checkout.as_uri()}")
    shutil.rmtree(checkout)
    installed.share_downloads()
    installed.assert_profiles_a_model()
    assert_generates_inspects_and_tunes(installed)
