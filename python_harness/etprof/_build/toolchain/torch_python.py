"""Which Python has PyTorch and ExecuTorch: the environment that exports the user's models."""

import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

from etprof._base.errors import EtprofError

VARIABLE = "ETPROF_TORCH_PYTHON"


def find_torch_python(given: Path | None) -> Path | None:
    """The Python of --python, else of the variable, else this one if it has ExecuTorch."""
    if given is not None:
        return _interpreter(given, "--python ")
    if named := os.environ.get(VARIABLE, "").strip():
        return _interpreter(Path(named), f"{VARIABLE}=")
    return Path(sys.executable) if find_spec("executorch") and find_spec("torch") else None


def require_torch_python(given: Path | None, purpose: str) -> Path:
    """`purpose` is such as "Tuning a model"."""
    python = find_torch_python(given)
    if python is None:
        raise EtprofError(
            f"{purpose} needs a Python that has PyTorch and ExecuTorch. Name the one that "
            f"exported the model with --python PATH, or in {VARIABLE}."
        )
    return python


def _interpreter(named: Path, source: str) -> Path:
    """`named` is a program, a name on PATH or an environment's folder."""
    path = os.path.expanduser(named)  # noqa: PTH111 - pathlib's raises for an unknown user
    inside = os.pathsep.join(str(Path(path, name)) for name in ("bin", "Scripts"))
    found = shutil.which("python", path=inside) or shutil.which(path)
    if found is None:
        raise EtprofError(
            f"{source}{named}: there is no Python there. Give the environment's folder, or its "
            "bin/python."
        )
    return Path(found).absolute()  # not resolved: the link is what selects a virtual environment
