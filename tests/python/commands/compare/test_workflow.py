"""The example workflow for a pull request."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from support.paths import MODELS, ROOT
from support.sized_samples import three_sizes


def test_its_command_fails_a_slower_model_and_leaves_a_summary():
    for side, model in ("old", "long10"), ("new", "long60"):
        Path(side, "models").mkdir(parents=True)
        shutil.copy(MODELS / f"{model}.pte", f"{side}/models/model.pte")
    three_sizes().rename("new/models/samples")
    workflow = yaml.safe_load((ROOT / "examples/workflows/pull-request-gate.yml").read_bytes())
    command = workflow["jobs"]["compare"]["steps"][-1]["run"]
    env = {"GITHUB_STEP_SUMMARY": "summary.md", "PYTHON": sys.executable}
    env["PYTHONPATH"] = str(ROOT / "python_harness")
    assert subprocess.call(f'"$PYTHON" -m {command}', shell=True, env=os.environ | env) == 1
    assert "Gate FAILED: over 10% slower" in Path("summary.md").read_text("utf-8")
