"""The package in a fresh virtual environment, with a cache and a working folder of its own."""

import json
import os
import shutil
import subprocess
import sys

from etprof._base.project import cache_dir
from support.paths import MODELS, ROOT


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
