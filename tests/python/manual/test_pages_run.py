"""Each page's commands and Python blocks run, in order, in one folder, as a reader would run them.

`setups/PAGE.py` has `prepare(request)`, which fills the working folder with the files that the page
takes for granted. It may return replacements for words, such as a tiny model for a pretrained one.
"""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from support.in_process import run_etprof
from support.manual import PAGES, blocks
from support.paths import ROOT
from support.tools import torch_python


def setup_of(page):
    return Path(__file__).with_name("setups") / f"{page.stem.lower().replace('-', '_')}.py"


def run_python(code):
    needs_torch = re.search(r"^(from|import) .*\b(torch|executorch|rewrites)\b", code, re.MULTILINE)
    python = torch_python() if needs_torch else sys.executable
    # ExecuTorch runs flatc, which lies beside its Python.
    path = os.pathsep.join([str(Path(python).parent), os.environ["PATH"]])
    env = {**os.environ, "PATH": path, "PYTHONPATH": str(ROOT / "python_harness")}
    return subprocess.run([python, "-c", code], env=env, capture_output=True, text=True)


def test_every_page_with_something_to_run_has_a_setup():
    runnable = [
        block
        for block in blocks("sh", "python", "py")
        if block.runs and (block.language != "sh" or list(block.commands()))
    ]
    assert [str(block) for block in runnable if not setup_of(block.page).exists()] == []


@pytest.mark.parametrize(
    "page", [page for page in PAGES if setup_of(page).exists()], ids=lambda page: page.stem
)
def test_the_page_runs(page, request, empty_folder):
    replacements = runpy.run_path(setup_of(page))["prepare"](request) or {}

    def replaced(text):
        for old, new in replacements.items():
            text = text.replace(old, str(new))
        return text

    for block in blocks("sh", "python", "yaml", pages=[page]):
        if block.remark.startswith("file: "):
            Path(block.remark.removeprefix("file: ")).write_text(block.code, encoding="utf-8")
        elif block.runs and block.language == "python":
            result = run_python(replaced(block.code))
            assert result.returncode == 0, f"{block}\n{result.stderr}"
        elif block.runs:
            for words, status in block.commands():
                result = run_etprof(*map(replaced, words))
                assert result.returncode == status, f"{block}\n{result.stdout}{result.stderr}"
