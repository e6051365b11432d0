"""The package, installed away from the checkout."""

import json
import os
import shutil
import stat
import subprocess
import sys

import pytest

from etprof._base.project import VERSION, cache_dir
from support.checkout import copy_checkout
from support.paths import MODELS, ROOT, TRACES
from support.tools import assert_refused, torch_python


def check(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


class Installation:
    def __init__(self, folder, requirement):
        self.venv, self.cache, self.work = folder / "venv", folder / "cache", folder / "my work"
        self.env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        self.env["ETPROF_CACHE"] = str(self.cache)
        check(sys.executable, "-m", "venv", "--without-pip", self.venv)
        pip = [sys.executable, "-m", "pip", "--python", self.venv / "bin" / "python", "install"]
        check(*pip, "--no-compile", "-c", "constraints.txt", requirement, cwd=ROOT, env=self.env)
        self.work.mkdir()

    def share_downloads(self):
        """Save fetching the tools again. Everything of ours is still built afresh."""
        self.cache.mkdir(exist_ok=True)
        for name in ("tools", "gradle-home"):
            if (cache_dir() / name).exists():
                (self.cache / name).symlink_to(cache_dir() / name)

    def run(self, *arguments, **env):
        command = [self.venv / "bin" / "etprof", *arguments]
        options = {"cwd": self.work, "env": {**self.env, **env}}
        return subprocess.run(command, capture_output=True, text=True, **options)

    def output(self, *arguments, **env):
        result = self.run(*arguments, **env)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def source_files(self):
        (sources,) = self.venv.glob("lib/*/site-packages/etprof/_sources")
        return sorted(sources.rglob("*"))

    def assert_profiles_a_model(self):
        shutil.copy(MODELS / "convnet_xnnpack.pte", self.work / "my model.pte")
        self.output("profile", "my model.pte", "--runs", "7", "--device", "host", "-o", "t.etdump")
        report = json.loads(self.output("report", "t.etdump", "--format", "json"))
        assert report["runs"] == 7
        assert any(row["name"].startswith("Convolution") for row in report["rows"])

    def assert_generates_inspects_and_tunes(self):
        def json_of(command, model, *options):
            return json.loads(self.output(command, MODELS / model, *options, "--format", "json"))

        known = json.loads((MODELS / "llama_plain.json").read_bytes())
        prompt = ["--prompt-ids", ",".join(map(str, known["prompt"])), "-n", "3", "-r", "1"]
        [result] = json_of("llm", "llama_plain.pte", *prompt, "--no-profile")["results"]
        assert result["tokens"] == known["reply"][:3]
        assert json_of("inspect", "add.pte")["methods"][0]["planned_bytes"] > 0
        options = ["--inputs", MODELS / "mixed_xnnpack.npz", "--python", torch_python()]
        options += ["-o", "fast.pte", "--runtime", "native", "--time-limit", "0"]
        assert json_of("tune", "mixed_xnnpack.etrecord", *options)["sqnr_db"] > 80
        assert (self.work / "fast.pte").is_file()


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
    assert_refused(installed.run("test"), "checkout")

    installed.share_downloads()
    assert "DELEGATE_CALL" in installed.output("demo")
    installed.assert_profiles_a_model()
    installed.output("run-device-tests", "--junit-xml", "junit.xml")
    assert "<testcase" in (installed.work / "junit.xml").read_text()
    installed.assert_generates_inspects_and_tunes()
    assert installed.source_files() == sources


def test_the_git_url(tmp_path, checkout):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init"], ["add", "--all"], ["commit", "--no-gpg-sign", "-m", "Snapshot"]):
        check(*git, *step, cwd=checkout)
    installed = Installation(tmp_path, f"git+{checkout.as_uri()}")
    shutil.rmtree(checkout)
    installed.share_downloads()
    installed.assert_profiles_a_model()
    installed.assert_generates_inspects_and_tunes()
